package instructions

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is an instruction file on this machine.
type File struct {
	Path, Text string
}

// Limits on reading from disk.
const (
	maxFileSize = 4 << 20
	maxFiles    = 5000
)

// ReadFile reads one file of any name, following links as agents do.
func ReadFile(path string) (File, error) {
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err != nil {
		return File{}, err
	} else if !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err == nil && len(text) > maxFileSize {
		err = fmt.Errorf("%s is over 4 MiB", path)
	}
	return File{Path: path, Text: string(text)}, err
}

// Find reads the instruction files that an agent in dir could load: those in
// the folders above it, and all below it, dependencies included. The error
// lists what could not be read; the rest is returned with it.
func Find(dir string) ([]File, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	var files []File
	var faults []error
	for child, parent := dir, filepath.Dir(dir); parent != child; child, parent = parent, filepath.Dir(parent) {
		// A parent that may not be listed is one that no agent can load from.
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if !entry.IsDir() && IsFile(entry.Name()) {
				file, err := ReadFile(filepath.Join(parent, entry.Name()))
				if faults = append(faults, err); err == nil {
					files = append(files, file)
				}
			}
		}
	}
	below, err := Walk(dir, IsFile)
	return append(files, below...), errors.Join(append(faults, err)...)
}

// Walk reads the files below dir whose path from dir is wanted.
func Walk(dir string, wanted func(path string) bool) ([]File, error) {
	var files []File
	var faults []error
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			faults = append(faults, fmt.Errorf("%s: %w", dir, err))
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir() || !wanted(name):
		case len(files) == maxFiles:
			return fmt.Errorf("%s holds more than %d such files", dir, maxFiles)
		default:
			file, err := ReadFile(filepath.Join(dir, filepath.FromSlash(name)))
			if faults = append(faults, err); err == nil {
				files = append(files, file)
			}
		}
		return nil
	})
	return files, errors.Join(append(faults, err)...)
}
