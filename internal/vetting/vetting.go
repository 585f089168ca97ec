// Package vetting gathers, from this machine's disk and the store, what is
// known of instruction files.
package vetting

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/context/instructions"
	"github.com/hearsay-gateway/hearsay/context/trust"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
)

// Sources are the texts that a trust.Set is made of.
type Sources struct {
	// Rooted holds the files under the trusted roots.
	Rooted []instructions.File
	// Workspace holds a workspace's instruction files, and Signed those of
	// them that an allowed signer has signed.
	Workspace, Signed []instructions.File
	Pins              []store.Pin
}

// ReadRoots reads the policy's trusted roots. One that does not exist is empty.
// The error lists what could not be read, and so is not vetted.
func (s *Sources) ReadRoots(p *policy.Policy) error {
	var faults []error
	s.Rooted = nil
	for _, root := range p.TrustedRoots() {
		root, ok := expandHome(root)
		if _, err := os.Stat(root); !ok || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		files, err := instructions.Walk(root, func(string) bool { return true })
		s.Rooted, faults = append(s.Rooted, files...), append(faults, err)
	}
	return errors.Join(faults...)
}

// ReadWorkspace reads the instruction files that an agent in dir could load.
func (s *Sources) ReadWorkspace(_ *policy.Policy, dir string) (err error) {
	if s.Workspace, err = instructions.Find(dir); err != nil {
		return fmt.Errorf("workspace: %w", err)
	}
	return nil
}

// Equal reports whether both would make the same set.
func (s *Sources) Equal(other *Sources) bool {
	return slices.Equal(s.Rooted, other.Rooted) && slices.Equal(s.Workspace, other.Workspace) &&
		slices.Equal(s.Signed, other.Signed) && slices.Equal(s.Pins, other.Pins)
}

// Set builds the set.
func (s *Sources) Set() *trust.Set {
	var set trust.Set
	for _, pin := range s.Pins {
		set.AddDigest(pin.Digest, trust.Status(pin.Status))
		set.Add(pin.Text, trust.Status(pin.Status))
	}
	for _, file := range slices.Concat(s.Rooted, s.Signed) {
		set.Add(file.Text, trust.Vetted)
	}
	for _, file := range s.Workspace {
		set.AddWorkspaceFile(file)
	}
	return &set
}

func expandHome(path string) (expanded string, ok bool) {
	rest, inHome := strings.CutPrefix(path, "~/")
	if !inHome {
		return path, true
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err == nil
}
