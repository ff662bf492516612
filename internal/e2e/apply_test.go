//go:build unix

package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tfeach/tfeach/internal/enginetest"
)

var apply = []string{"moves", "--apply", "--auto-approve"}

// holdLock starts an apply that waits for its approval, and so holds the state's lock until it is refused.
func holdLock(t *testing.T, d enginetest.Deployment) (release func()) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), d.Engine, append([]string{"apply", "-no-color", "-input=true"}, d.Args...)...)
	cmd.Dir, cmd.Env = d.Dir, append(os.Environ(), "TF_WORKSPACE="+d.Workspace)
	answer, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(output); !strings.Contains(lines.Text(), "Only 'yes'"); {
		if !lines.Scan() {
			t.Fatalf("the apply did not ask for approval: %v", cmd.Wait())
		}
	}
	return func() {
		_, _ = io.WriteString(answer, "no\n")
		_, _ = io.Copy(io.Discard, output)
		_ = cmd.Wait() // a refused apply exits with 1
	}
}

func TestApply(t *testing.T) {
	eachBackend(t, func(t *testing.T, engine string, server *enginetest.Postgres) {
		s := newSite(t, engine, server, "")
		s.selectStaging(t)
		s.prod.Run(t, "taint", "terraform_data.host[2]")
		s.write(t, "main.tf", keyed)
		before := s.stored(t)

		requireText(t, s.tfeach(t, 1, "moves", "--apply"), "nothing was moved")
		s.requireStored(t, before)

		// The user's own flags must not turn the checks off.
		s.env = append(s.env, "TF_CLI_ARGS_state_push=-no-such-flag")
		s.tfeach(t, 0, append(apply, "--workspace", "prod")...)
		if s.stored(t)["staging"] != before["staging"] {
			t.Error("--workspace prod changed the state of staging")
		}
		s.run(t, 0, "sh", "-c", "echo yes | tfeach moves --apply")

		requireSettled(t, s.staging)
		requireText(t, s.stored(t)["prod"], "12345678901234567890123", `"tainted"`)
		s.prod.Run(t, "untaint", `terraform_data.host["db"]`)
		requireSettled(t, s.prod)

		after := s.stored(t)
		if again := s.report(t, 0, apply...); len(again.Moves)+len(again.Backups) > 0 {
			t.Errorf("a second run found work: %+v", again)
		}
		s.requireStored(t, after)

		// Each backup undoes the moves of its workspace.
		backups := s.backups(t)
		if len(backups) != 2 {
			t.Fatalf("got %d backups, want 2", len(backups))
		}
		s.write(t, "main.tf", counted)
		for name := range backups {
			if strings.Contains(name, "staging") {
				s.staging.Run(t, "state", "push", "-force", filepath.Join(s.stateHome, name))
			}
		}
		requireSettled(t, s.staging)
	})
}

// TestApplyFaults meets one state with one fault after another. None may change
// it, and the last run must still make every move.
func TestApplyFaults(t *testing.T) {
	eachBackend(t, func(t *testing.T, engine string, server *enginetest.Postgres) {
		s := newSite(t, engine, server, "")
		s.write(t, "main.tf", keyed)
		fails := func(t *testing.T, status int, says ...string) {
			t.Helper()
			before := s.stored(t)
			requireText(t, s.tfeach(t, status, apply...), says...)
			s.requireStored(t, before)
			s.restoreEngine()
		}

		t.Run("held lock", func(t *testing.T) {
			defer holdLock(t, s.prod)()
			fails(t, 1, "holds the lock")
		})
		t.Run("write before the push", func(t *testing.T) {
			s.intercept(t, "state push", `"$real" taint terraform_data.vault </dev/null >/dev/null`)
			requireText(t, s.tfeach(t, 1, apply...), "state push failed", "0 of 2 states")
			requireText(t, s.prod.Run(t, "state", "list"), "host[0]", "host[1]", "host[2]")
			s.prod.Run(t, "untaint", "terraform_data.vault") // fails if that write was lost
			s.restoreEngine()
		})
		t.Run("write while the user decides", func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), enginetest.Tfeach(t), "moves", "--apply")
			answer, _ := cmd.StdinPipe()
			log := s.start(t, cmd)
			enginetest.Await(t, "the question", func() bool { return strings.Contains(enginetest.ReadFile(t, log), `Only "yes"`) })
			s.staging.Run(t, "taint", "terraform_data.vault")
			before := s.stored(t)
			_, _ = io.WriteString(answer, "yes\n")
			if cmd.Wait() == nil {
				t.Error("tfeach succeeded")
			}
			requireText(t, enginetest.ReadFile(t, log), "changed after the moves were planned", "no state was changed")
			s.requireStored(t, before)
			s.staging.Run(t, "untaint", "terraform_data.vault")
		})
		t.Run("no place for the backup", func(t *testing.T) {
			s.env = append(s.env, "XDG_STATE_HOME="+s.path("main.tf"))
			fails(t, 1, "taking the backup")
			s.env = append(s.env, "XDG_STATE_HOME="+s.stateHome)
		})
		t.Run("failed push", func(t *testing.T) {
			if s.db != nil {
				defer s.onWrite(t, "RAISE 'the disk is full'")()
			} else {
				// The engine empties a local state, and then finds no room for the new one.
				s.intercept(t, "state push", `: >"terraform.tfstate.d/$TF_WORKSPACE/terraform.tfstate"; exit 1`)
			}
			fails(t, 1, "state push failed")
		})
		t.Run("engine killed", func(t *testing.T) {
			s.intercept(t, "state push", `[ -d terraform.tfstate.d ] && echo '{"version":' >"terraform.tfstate.d/$TF_WORKSPACE/terraform.tfstate"; kill -KILL $$`)
			fails(t, 1, "killed")
		})
		t.Run("tfeach killed before the push", func(t *testing.T) {
			s.intercept(t, "state pull", `kill -KILL $PPID`)
			fails(t, -1)
		})
		t.Run("tfeach killed during the push", func(t *testing.T) {
			done := filepath.Join(t.TempDir(), "done")
			s.intercept(t, "state push", `state=$(cat); kill -KILL $PPID; printf '%s' "$state" | "$real" "$@"; touch '`+done+`'; exit`)
			staging := s.stored(t)["staging"]
			s.tfeach(t, -1, apply...)
			enginetest.Await(t, "the push", func() bool { _, err := os.Stat(done); return err == nil })
			requireSettled(t, s.prod)
			if s.stored(t)["staging"] != staging {
				t.Error("the state that was not pushed has changed")
			}
			s.restoreEngine()
		})
		if s.db != nil {
			t.Run("engine killed while the server writes", s.killDuringWrite)
		}

		s.tfeach(t, 0, apply...)
		requireSettled(t, s.prod, s.staging)
		for name, text := range enginetest.Snapshot(t, s.temp) {
			if strings.Contains(text, secret) {
				t.Errorf("the temporary file %s holds the state", name)
			}
		}
	})
}

func (s *site) killDuringWrite(t *testing.T) {
	defer s.onWrite(t, "PERFORM pg_sleep(600)")()
	before, pidFile := s.stored(t), filepath.Join(t.TempDir(), "pid")
	s.intercept(t, "state push", `printf %s $$ >'`+pidFile+`'`)
	defer s.restoreEngine()
	cmd := exec.CommandContext(t.Context(), enginetest.Tfeach(t), apply...)
	log := s.start(t, cmd)

	const writer = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
	enginetest.Await(t, "the write", func() bool { return s.db.SQL(t, "SELECT pid "+writer) != "" })
	pid, err := strconv.Atoi(enginetest.ReadFile(t, pidFile))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if cmd.Wait() == nil {
		t.Error("tfeach succeeded")
	}
	requireText(t, enginetest.ReadFile(t, log), "killed", "force-unlock")
	s.db.SQL(t, "SELECT pg_terminate_backend(pid) "+writer)
	s.requireStored(t, before)
}

// onWrite makes the server run a statement whenever a state is stored.
func (s *site) onWrite(t *testing.T, statement string) (undo func()) {
	t.Helper()
	s.db.SQL(t, `CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN `+statement+`; RETURN NEW; END $$;
		CREATE TRIGGER fault AFTER UPDATE ON terraform_remote_state.states FOR EACH ROW EXECUTE FUNCTION fault()`)
	return func() { s.db.SQL(t, "DROP FUNCTION fault CASCADE") }
}

// start starts a command in the project, and returns the file that takes its standard error.
func (p *project) start(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, append(os.Environ(), p.env...), log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return log.Name()
}

const encryption = `encryption {
  key_provider "pbkdf2" "main" {
    passphrase = "a passphrase for this test"
    iterations = 200000
  }
  method "aes_gcm" "main" {
    keys = key_provider.pbkdf2.main
  }
  state {
    method = method.aes_gcm.main
  }
}
`

func TestEncryptedStateStaysEncrypted(t *testing.T) {
	eachServer(t, func(t *testing.T, server *enginetest.Postgres) {
		s := newSite(t, enginetest.Program(t, "tofu"), server, encryption)
		s.env = append(s.env, "TFEACH_ENGINE=") // the encryption must tell the engine
		s.tfeach(t, 0, "convert", "--moves", "state-mv", "--write")
		s.run(t, 0, "sh", "tfeach-moves-prod.sh")
		applied := s.report(t, 0, apply...)
		requireSettled(t, s.prod, s.staging)

		for _, files := range []map[string]string{s.stored(t), s.backups(t), enginetest.Snapshot(t, s.temp), enginetest.Snapshot(t, s.dir)} {
			for name, text := range files {
				if name != "variables.tf" && strings.Contains(text, secret) {
					t.Errorf("%s holds the state in clear", name)
				}
			}
		}
		if len(applied.Backups) != 1 {
			t.Fatalf("got the backups %q, want one", applied.Backups)
		}
		s.write(t, "main.tf", counted)
		s.restoreEncrypted(t, applied.Backups[0])
		requireSettled(t, s.staging)
	})
}

func TestPassphraseFromVariable(t *testing.T) {
	eachServer(t, func(t *testing.T, server *enginetest.Postgres) {
		s := newSite(t, enginetest.Program(t, "tofu"), server, encryption)
		s.tfeach(t, 0, "convert", "--moves", "state-mv", "--write")
		settings := enginetest.ReadFile(t, s.path("settings.tf"))
		const passphrase = "a passphrase for this test"
		s.write(t, "settings.tf", strings.Replace(settings, `"`+passphrase+`"`, "var.pass", 1)+`variable "pass" { sensitive = true }`)
		s.tfeach(t, 0, slices.Concat(apply, []string{"--var", "pass=" + passphrase})...)
		s.write(t, "settings.tf", settings)
		requireSettled(t, s.prod, s.staging)
	})
}

// restoreEncrypted puts an encrypted backup of staging back, as the manual says.
func (s *site) restoreEncrypted(t *testing.T, backup string) {
	t.Helper()
	reader := t.TempDir()
	enginetest.WriteFile(t, filepath.Join(reader, "main.tf"), "terraform {\n"+encryption+"}\n")
	enginetest.WriteFile(t, filepath.Join(reader, "terraform.tfstate"), enginetest.ReadFile(t, backup))
	s.run(t, 0, "sh", "-c", `tofu -chdir="$0" state pull | TF_WORKSPACE=staging tofu state push -force -`, reader)
}
