package migrate

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/fspath"
	"github.com/tfeach/tfeach/internal/patch"
	"github.com/tfeach/tfeach/internal/sets"
)

// scratch is a private image of the file system in which the engine can plan.
// Some folders are copies, since a plan can write to a module's folder. Everything
// around them is a link to the original, so that relative paths lead where they did.
type scratch struct{ dir string }

// newScratch copies the folders. The caller removes the result.
func newScratch(ctx context.Context, folders []string) (*scratch, error) {
	dir, err := os.MkdirTemp("", "tfeach-verify-")
	if err != nil {
		return nil, err
	}
	s := &scratch{dir}
	if err := s.fill(ctx, folders); err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s *scratch) remove() error { return os.RemoveAll(s.dir) }

// path returns the image of an absolute path.
func (s *scratch) path(original string) string {
	return filepath.Join(s.dir, strings.TrimPrefix(original, filepath.VolumeName(original)))
}

func (s *scratch) fill(ctx context.Context, folders []string) error {
	var above []string
	// In this order a folder comes before those inside it, which are then copied already.
	for _, folder := range slices.Sorted(slices.Values(folders)) {
		if _, err := os.Lstat(s.path(folder)); err == nil {
			continue
		}
		if err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err = errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			return s.copy(path, entry)
		}); err != nil {
			return err
		}
		above = append(above, slices.Collect(fspath.Upwards(folder))[1:]...)
	}
	for _, dir := range sets.Sorted(above) {
		entries, _ := os.ReadDir(dir) // a plan is unlikely to need a folder that cannot be listed
		for _, entry := range entries {
			original := filepath.Join(dir, entry.Name())
			if err := os.Symlink(original, s.path(original)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

func (s *scratch) copy(path string, entry fs.DirEntry) error {
	switch name := entry.Name(); {
	case name == ".terragrunt-cache", name == filepath.Base(s.dir):
		return fs.SkipDir
	case entry.IsDir() && (name == ".terraform" || name == ".git"):
		// These are large, and a plan only reads them.
		if err := os.Symlink(path, s.path(path)); err != nil {
			return err
		}
		return fs.SkipDir
	case entry.IsDir():
		return os.MkdirAll(s.path(path), 0o700)
	case entry.Type()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		if filepath.IsAbs(target) {
			target = s.path(target)
		}
		return os.Symlink(target, s.path(path))
	case entry.Type().IsRegular():
		return copyFile(path, s.path(path))
	default:
		return nil
	}
}

// copyFile keeps the permission to execute, which the programs of external data sources need.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	image, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(image, source)
	return errors.Join(err, image.Close())
}

// revert undoes write.
func (s *scratch) revert(changes []patch.Change) (err error) {
	for _, change := range changes {
		if change.Old == nil {
			err = errors.Join(err, os.Remove(s.path(change.Path)))
		} else {
			err = errors.Join(err, os.WriteFile(s.path(change.Path), change.Old, 0o600))
		}
	}
	return err
}

// write makes the changes in the image. Their folders must be among those copied.
func (s *scratch) write(changes []patch.Change) error {
	for _, change := range changes {
		if err := os.WriteFile(s.path(change.Path), change.New, 0o600); err != nil {
			return err
		}
	}
	return nil
}
