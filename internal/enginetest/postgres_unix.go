//go:build unix

package enginetest

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// Postgres is a PostgreSQL server on loopback, for the engines' pg backend.
type Postgres struct {
	psql, port string
	databases  atomic.Int32
}

// StartPostgres starts a server with its own files, until the test ends.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	postgres, err := filepath.EvalSymlinks(Program(t, "postgres"))
	if err != nil {
		t.Fatal(err)
	}
	bin := filepath.Dir(postgres)
	data, err := os.MkdirTemp("", "tfeach-postgres-") //nolint:usetesting // another user cannot reach t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(data) })
	owner := serverOwner(t, data)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, name), append(args, "-D", data)...)
		cmd.Dir, cmd.SysProcAttr = data, &syscall.SysProcAttr{Credential: owner}
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		return cmd
	}
	if out, err := command("initdb", "--username=test", "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	p := &Postgres{psql: filepath.Join(bin, "psql"), port: freePort(t)}
	serve(t, command("postgres", "-F", "-h", loopback, "-p", p.port, "-k", ""), func() bool {
		return Run(t, data, nil, filepath.Join(bin, "pg_isready"), "-d", p.database("postgres").URL).Status == 0
	})
	return p
}

// serverOwner returns the user to run the server as, and gives it the folder.
// That is nil, for the test's own, unless it is root, which PostgreSQL does not allow.
func serverOwner(t testing.TB, data string) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Fatal(err)
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	if err := os.Chown(data, uid, gid); err != nil {
		t.Fatal(err)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// Database is one database of a Postgres. The pg backend's locks reach no other.
type Database struct {
	// URL is the backend's conn_str.
	URL  string
	psql string
}

// NewDatabase creates an empty database.
func (p *Postgres) NewDatabase(t testing.TB) Database {
	t.Helper()
	name := fmt.Sprintf("states_%d", p.databases.Add(1))
	p.database("postgres").SQL(t, "CREATE DATABASE "+name)
	return p.database(name)
}

func (p *Postgres) database(name string) Database {
	return Database{fmt.Sprintf("postgres://test@%s:%s/%s?sslmode=disable", loopback, p.port, name), p.psql}
}

// SQL runs statements, and returns their rows as bare text.
func (d Database) SQL(t testing.TB, statements string) string {
	t.Helper()
	return strings.TrimSpace(MustRun(t, ".", nil, d.psql, "-XqAt", "-v", "ON_ERROR_STOP=1", "-c", statements, d.URL).Stdout)
}
