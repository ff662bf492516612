package enginetest

import (
	"net"
	"os"
	"os/exec"
	"testing"
	"time"
)

// Moto starts the AWS mock moto_server on loopback until the test ends. It
// returns the environment that sends an engine's AWS calls there, and nowhere else.
func Moto(t testing.TB) []string {
	t.Helper()
	program := Program(t, "moto_server")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()

	host, port, _ := net.SplitHostPort(address)
	server := exec.CommandContext(t.Context(), program, "-H", host, "-p", port)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	t.Cleanup(func() { <-exited })

	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			break
		}
		select {
		case <-exited:
			t.Fatalf("moto_server ended before it listened: %v", server.ProcessState)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return []string{
		"AWS_ENDPOINT_URL=http://" + address, "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
