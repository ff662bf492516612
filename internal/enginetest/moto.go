package enginetest

import (
	"net"
	"os"
	"os/exec"
	"testing"
)

// Moto starts the AWS mock moto_server on loopback until the test ends. It
// returns the environment that sends an engine's AWS calls there, and nowhere else.
func Moto(t testing.TB) []string {
	t.Helper()
	program, port := Program(t, "moto_server"), freePort(t)
	address := net.JoinHostPort(loopback, port)
	serve(t, exec.CommandContext(t.Context(), program, "-H", loopback, "-p", port), func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return []string{
		"AWS_ENDPOINT_URL=http://" + address, "AWS_EC2_METADATA_DISABLED=true", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
