package enginetest

import (
	"bytes"
	"net"
	"os/exec"
	"testing"
	"time"
)

const loopback = "127.0.0.1"

// freePort returns a port on loopback that nothing listens on.
func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// serve starts a server that was made with the test's context, and waits until it is ready.
func serve(t testing.TB, server *exec.Cmd, ready func() bool) {
	t.Helper()
	var log bytes.Buffer
	server.Stderr, server.WaitDelay = &log, 10*time.Second
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	t.Cleanup(func() { <-exited })
	Await(t, server.Path+" to be ready", func() bool {
		select {
		case <-exited:
			t.Fatalf("%s ended before it was ready (%v):\n%s", server.Path, server.ProcessState, &log)
		default:
		}
		return ready()
	})
}

// Await polls until done reports true. Its limit only keeps a fault from hanging the test.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 3*time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
