package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hearsay-gateway/hearsay/context/instructions"
	"github.com/hearsay-gateway/hearsay/context/secrets"
	"github.com/hearsay-gateway/hearsay/context/trust"
	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/internal/vetting"
)

type trustCommand struct {
	Pin    trustPin    `cmd:"" help:"Vet files: they go to the model unfenced, and their requests count."`
	Block  trustBlock  `cmd:"" help:"Block files: they are never vetted, and their text is withheld from the model."`
	Remove trustRemove `cmd:"" help:"Take pins or blocks away."`
	List   trustList   `cmd:"" help:"List the pins and blocks."`
}

type trustTargets struct {
	Targets []string `arg:"" name:"file-or-digest" help:"A file, a digest, or the first 6 or more digits of a digest in the records."`
	dataFlags
}

type trustPin struct {
	trustTargets
	Replace bool   `help:"Retire the earlier pins of the same files."`
	Project string `placeholder:"NAME" help:"Know each file as NAME:PATH, with the path as given, for checkouts that move. The default is its absolute path."`

	Workspace   []string `placeholder:"DIR" sep:"none" xor:"workspaces" help:"A workspace whose scripts the files may order, or a glob such as '/home/*/app'. May be repeated. The default is those named before, or else, without --project, the repository that the file lies in."`
	NoWorkspace bool     `xor:"workspaces" help:"Name no workspace: an order to run a workspace's script is a question everywhere."`
}

func (c *trustPin) Run(ctx context.Context, term *terminal) error {
	if c.Replace && slices.ContainsFunc(c.Targets, digestPrefix.MatchString) {
		return errors.New("--replace needs files: a digest does not say which file it is a version of")
	}
	return c.change(ctx, term, c.open, c.Project, func(e *pinEdit, targets []store.Instruction) error {
		known := (&vetting.Sources{Pins: e.pins}).Set()
		for i, target := range targets {
			// A merge job must not undo what an admin decided.
			if e.statusOf(target.Digest) == trust.Blocked || target.Text != "" && known.Status(target.Text) == trust.Blocked {
				return fmt.Errorf("%s is blocked; take that away first with: gateway trust remove", describePin(target))
			}
			workspaces, err := c.workspacesFor(c.Targets[i], target, e.pins)
			if err != nil {
				return err
			}
			e.set(store.Pin{Instruction: target, Status: string(trust.Vetted), Workspaces: workspaces}, "pinned", "file.vet")
		}
		for _, pin := range e.pins {
			isOfSameFile := slices.ContainsFunc(targets, func(t store.Instruction) bool { return t.Source == pin.Source })
			isCurrent := slices.ContainsFunc(targets, func(t store.Instruction) bool { return t.Digest == pin.Digest })
			if c.Replace && isOfSameFile && !isCurrent && trust.Status(pin.Status) == trust.Vetted {
				e.remove(pin.Instruction, "retired")
			}
		}
		return nil
	})
}

type trustBlock struct{ trustTargets }

func (c *trustBlock) Run(ctx context.Context, term *terminal) error {
	return c.change(ctx, term, c.open, "", func(e *pinEdit, targets []store.Instruction) error {
		for _, target := range targets {
			e.set(store.Pin{Instruction: target, Status: string(trust.Blocked)}, "blocked", "file.block")
		}
		return nil
	})
}

type trustRemove struct{ trustTargets }

func (c *trustRemove) Run(ctx context.Context, term *terminal) error {
	return c.change(ctx, term, c.openExisting, "", func(e *pinEdit, targets []store.Instruction) error {
		for _, target := range targets {
			if e.statusOf(target.Digest) == trust.Unknown {
				return fmt.Errorf("%s is neither pinned nor blocked; for an earlier version, give its digest from: gateway trust list", describePin(target))
			}
			e.remove(target, "removed")
		}
		return nil
	})
}

// A pinEdit is changes to the pins, which are made all or not at all.
type pinEdit struct {
	pins  []store.Pin
	batch store.Batch
	done  []string
}

func (e *pinEdit) statusOf(digest string) trust.Status {
	if i := slices.IndexFunc(e.pins, func(p store.Pin) bool { return p.Digest == digest }); i >= 0 {
		return trust.Status(e.pins[i].Status)
	}
	return trust.Unknown
}

func (e *pinEdit) set(pin store.Pin, verb, auditAction string) {
	pin.Time = time.Now()
	// The digest alone still knows the whole file, and keeps a secret out of the records.
	if (*secrets.Found)(nil).Redact(pin.Text) != pin.Text {
		pin.Text = ""
	}
	e.batch.SetPin(pin)
	e.batch.Audit(operator(), auditAction, pin.Digest, pin.Describe())
	e.done = append(e.done, strings.TrimSpace(fmt.Sprintf("%s %.12s %s", verb, pin.Digest, pin.Describe())))
}

func (e *pinEdit) remove(target store.Instruction, verb string) {
	e.batch.RemovePin(target.Digest)
	e.batch.Audit(operator(), "file.unpin", target.Digest, target.Source)
	e.done = append(e.done, verb+" "+describePin(target))
}

func (t trustTargets) change(ctx context.Context, term *terminal, open func(context.Context) (*store.Store, error),
	project string, edit func(*pinEdit, []store.Instruction) error,
) error {
	records, err := open(ctx)
	if err != nil {
		return err
	}
	defer records.Close()
	var e pinEdit
	if e.pins, err = records.Pins(ctx); err != nil {
		return err
	}
	targets := make([]store.Instruction, len(t.Targets))
	for i, name := range t.Targets {
		// Digits are a digest even if a repository has a file of that name.
		if digestPrefix.MatchString(name) {
			targets[i], err = instructionByDigest(ctx, records, e.pins, strings.ToLower(name))
		} else {
			targets[i], err = instructionAt(name, project)
		}
		if err != nil {
			return err
		}
	}
	if err := edit(&e, targets); err != nil {
		return err
	}
	if err := records.Commit(ctx, e.batch); err != nil {
		return err
	}
	for _, line := range e.done {
		fmt.Fprintln(term.out, display.Visible(line))
	}
	return nil
}

var digestPrefix = regexp.MustCompile(`^[0-9a-fA-F]{6,64}$`)

func instructionAt(path, project string) (store.Instruction, error) {
	file, err := instructions.ReadFile(path)
	if err != nil {
		return store.Instruction{}, err
	}
	source := project + ":" + filepath.ToSlash(filepath.Clean(path))
	if project == "" {
		source, err = filepath.Abs(path)
	}
	return store.Instruction{Digest: instructions.Digest(file.Text), Source: source, Text: file.Text}, err
}

func instructionByDigest(ctx context.Context, records *store.Store, pins []store.Pin, prefix string) (store.Instruction, error) {
	matches, err := records.Instructions(ctx, prefix)
	if err != nil {
		return store.Instruction{}, err
	}
	for _, pin := range pins {
		if strings.HasPrefix(pin.Digest, prefix) {
			matches = append(matches, pin.Instruction)
		}
	}
	var found store.Instruction
	for _, match := range matches {
		if found.Digest != "" && found.Digest != match.Digest {
			return found, fmt.Errorf("%s is the start of both %s and %s; give more digits", prefix, found.Digest, match.Digest)
		}
		found.Digest, found.Source = match.Digest, cmp.Or(match.Source, found.Source)
		// A recorded text may have been cut short or redacted.
		if instructions.Digest(match.Text) == match.Digest {
			found.Text = match.Text
		}
	}
	if found.Digest == "" && len(prefix) < 2*sha256.Size {
		return found, fmt.Errorf("no digest in the records starts with %s; give all 64 digits, or ./%[1]s for a file", prefix)
	}
	found.Digest = cmp.Or(found.Digest, prefix)
	return found, nil
}

func describePin(i store.Instruction) string {
	return strings.TrimSpace(fmt.Sprintf("%.12s %s", i.Digest, i.Source))
}

type trustList struct {
	dataFlags
	Seen bool `help:"Also list the instruction files that agents have loaded."`
	JSON bool `help:"Print JSON, one file to a line, with whole digests."`
}

func (c *trustList) Run(ctx context.Context, term *terminal) error {
	records, err := c.openExisting(ctx)
	if err != nil {
		return err
	}
	defer records.Close()
	rows, err := records.Pins(ctx)
	if err != nil {
		return err
	}
	if c.Seen {
		seen, err := records.Instructions(ctx, "")
		if err != nil {
			return err
		}
		pinned, known := pinEdit{pins: rows}, (&vetting.Sources{Pins: rows}).Set()
		for _, file := range seen {
			if pinned.statusOf(file.Digest) == trust.Unknown {
				// An agent may have sent a pinned file without its comments.
				rows = append(rows, store.Pin{Instruction: file, Status: cmp.Or(string(known.Status(file.Text)), "seen")})
			}
		}
	}
	table := tabwriter.NewWriter(term.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if !c.JSON {
			fmt.Fprintf(table, "%.12s\t%s\t%s\t%s\n", row.Digest, row.Status, row.Time.Format(time.DateTime), display.Visible(row.Describe()))
		} else if err := display.WriteJSON(term.out, struct {
			Digest     string    `json:"digest"`
			Status     string    `json:"status"`
			Time       time.Time `json:"time"`
			Source     string    `json:"source"`
			Workspaces []string  `json:"workspaces,omitempty"`
		}{row.Digest, row.Status, row.Time, row.Source, row.Workspaces}); err != nil {
			return err
		}
	}
	return table.Flush()
}
