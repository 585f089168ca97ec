package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/context/instructions"
	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/signing"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/internal/vetting"
	"github.com/hearsay-gateway/hearsay/policy"
)

// The flags that several commands share.

type policyFlags struct {
	Policy        string `env:"HEARSAY_POLICY" default:"default" placeholder:"NAME|FILE" help:"A preset (default, headless, strict) or a policy file."`
	PolicySigners string `env:"HEARSAY_POLICY_SIGNERS" placeholder:"FILE" help:"An allowed_signers file. A policy file must then be signed by one of its keys."`
}

func (f policyFlags) load() (*policy.Policy, error) {
	if f.PolicySigners == "" {
		return policy.Load(f.Policy)
	}
	signers, err := signing.ReadSigners(f.PolicySigners)
	if err != nil {
		return nil, err
	}
	if slices.Contains([]string{"default", "headless", "strict"}, strings.ToLower(f.Policy)) {
		return policy.Load(f.Policy)
	}
	text, err := policy.Text(f.Policy)
	if err != nil {
		return nil, err
	}
	signed, err := signers.VerifyFile(instructions.File{Path: f.Policy, Text: string(text)}, time.Now())
	if err != nil {
		return nil, fmt.Errorf("policy %s: %w", f.Policy, err)
	}
	// In YAML even a trailing space can change a value.
	return policy.Parse(f.Policy, []byte(signed.Text))
}

type dataFlags struct {
	Data string `env:"HEARSAY_DATA" placeholder:"DIR" help:"The folder for records. The default is ~/.local/state/hearsay."`
}

func (f dataFlags) dir() (string, error) {
	if f.Data != "" {
		return f.Data, nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "hearsay"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("there is no home folder to keep records in; give --data")
	}
	return filepath.Join(home, ".local", "state", "hearsay"), nil
}

func (f dataFlags) open(ctx context.Context) (*store.Store, error) {
	dir, err := f.dir()
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, dir, slog.New(slog.DiscardHandler))
}

// openExisting is for commands that only read, where a mistyped folder should
// not look like an empty one.
func (f dataFlags) openExisting(ctx context.Context) (*store.Store, error) {
	if dir, err := f.dir(); err != nil {
		return nil, err
	} else if _, err := os.Stat(filepath.Join(dir, store.FileName)); err != nil {
		return nil, fmt.Errorf("no records: %w", err)
	}
	return f.open(ctx)
}

// vetted reads the trusted roots, and the pins if there is a store.
func (f dataFlags) vetted(ctx context.Context, term *terminal, rules *policy.Policy) (*vetting.Sources, error) {
	var sources vetting.Sources
	if err := sources.ReadRoots(rules); err != nil {
		term.warn("a trusted root cannot be read in full: " + err.Error())
	}
	// With no folder for a store, there are no pins.
	if dir, _ := f.dir(); dir == "" {
		return &sources, nil
	}
	records, err := f.openExisting(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		if f.Data != "" {
			term.warn(f.Data + " holds no records, so nothing counts as pinned or blocked")
		}
		return &sources, nil
	} else if err != nil {
		return nil, err
	}
	defer records.Close()
	sources.Pins, err = records.Pins(ctx)
	return &sources, err
}

func (t *terminal) warn(message string) { fmt.Fprintln(t.err, "gateway:", display.Visible(message)) }

func writeJSON[Value any](out io.Writer, value Value, options ...json.Options) error {
	encoded, err := json.Marshal(value, append(options, jsontext.AllowInvalidUTF8(true))...)
	if err == nil {
		_, err = out.Write(append(encoded, '\n'))
	}
	return err
}

const maxInput = 64 << 20

// readInput reads a file, or standard input for "-".
func readInput(term *terminal, path string) ([]byte, error) {
	source := term.in
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, maxInput+1))
	if len(content) > maxInput {
		return nil, fmt.Errorf("%s is over 64 MiB", path)
	}
	return content, err
}
