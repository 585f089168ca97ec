package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hearsay-gateway/hearsay/context/instructions"
	"github.com/hearsay-gateway/hearsay/context/trust"
	"github.com/hearsay-gateway/hearsay/internal/approvals"
	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/internal/vetting"
	"github.com/hearsay-gateway/hearsay/policy"
)

// A standing is whether a text is vetted or blocked, and why.
type standing struct {
	Status trust.Status
	// Pin is the digest that was pinned, which is another where an agent dropped
	// the file's comments. It is empty for a file under a trusted root.
	Pin   string
	Since time.Time
	// Named are the workspaces whose scripts it may order.
	Named []string
}

// standings is by digest. A block stands above every way of being vetted.
func (v *visit) standings() (map[string]standing, error) {
	pins, err := v.Store.Pins(v.ctx)
	if err != nil {
		return nil, err
	}
	all := map[string]standing{}
	add := func(digest string, s standing) {
		if all[digest].Status != trust.Blocked {
			all[digest] = s
		}
	}
	var sources vetting.Sources
	if own := v.Policies[""]; own != nil {
		_ = sources.ReadRoots(own) // What cannot be read is not vetted, and the guard has said so.
	}
	for _, file := range sources.Rooted {
		pins = slices.Insert(pins, 0, store.Pin{Instruction: store.Instruction{Text: file.Text}, Status: string(trust.Vetted)})
	}
	for _, pin := range pins {
		s := standing{trust.Status(pin.Status), pin.Digest, pin.Time, pin.Workspaces}
		add(pin.Digest, s)
		for _, form := range instructions.Forms(pin.Text) {
			add(instructions.Digest(form), s)
		}
	}
	return all, nil
}

// citations lists the rulings of a decision that name a line of the file.
func citations(d store.Decision, file store.Loaded) (cited []policy.Ruling) {
	for _, call := range d.Calls {
		for _, r := range call.Actions {
			if r.Source != nil && r.Source.Path == file.Source {
				cited = append(cited, r)
			}
		}
	}
	return cited
}

type filesView struct {
	Search string
	Files  []fileRow
	Older  string
	// Recent is how many refusals the rows' Caused was counted in.
	Recent int
}

type fileRow struct {
	store.SeenFile
	standing
	IsChanged bool
	Caused    int
}

const recentRefusals = 500

func (v *visit) filesPage() error {
	before, err := v.cursor()
	if err != nil {
		return err
	} else if len(v.field("q")) > maxSearch {
		return errLongSearch
	}
	files, filesErr := v.Store.SeenFiles(v.ctx, v.field("q"), cmp.Or(before.Time, time.Now().Add(day)), pageSize+1)
	refusals, refusalsErr := v.Store.Decisions(v.ctx, store.Filter{OnlyRefusals: true, Limit: recentRefusals})
	standings, standingsErr := v.standings()
	if err := cmp.Or(filesErr, refusalsErr, standingsErr); err != nil {
		return err
	}
	caused := map[string]int{}
	for _, d := range refusals {
		for _, file := range d.Instructions {
			caused[file.Digest] += min(1, len(citations(d, file)))
		}
	}
	view := filesView{Search: v.field("q"), Recent: recentRefusals}
	if len(files) > pageSize {
		// Files that were loaded together have the same time, and stay on one page.
		next := files[pageSize].FirstSeen
		if files = files[:pageSize]; files[0].FirstSeen.After(next) {
			files, next = slices.DeleteFunc(files, func(f store.SeenFile) bool { return f.FirstSeen.Equal(next) }), next.Add(time.Microsecond)
		}
		view.Older = v.older(store.Cursor{Time: next})
	}
	for _, file := range files {
		_, err := v.Store.PreviousVersion(v.ctx, file.Sighting)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		view.Files = append(view.Files, fileRow{file, standings[file.Digest], err == nil, caused[file.Digest]})
	}
	return v.render("files", "Instruction files", view)
}

type fileView struct {
	store.Instruction
	standing
	Sightings []store.Sighting
	Lines     []fileLine
	// IsWhole says that the recorded text is the file's, neither cut nor masked.
	IsWhole  bool
	Previous *store.Sighting
	Changes  []change
	Caused   []store.Decision
}

type fileLine struct {
	approvals.Line
	IsCited bool
}

const maxSightings = 200

func (v *visit) file() (view fileView, err error) {
	view.Digest = v.r.PathValue("digest")
	if view.Sightings, err = v.Store.Sightings(v.ctx, view.Digest, maxSightings); err != nil || len(view.Sightings) == 0 {
		return view, cmp.Or(err, store.ErrNotFound)
	}
	if view.Text, err = v.Store.InstructionText(v.ctx, view.Digest); err != nil {
		return view, err
	}
	standings, err := v.standings()
	view.Source, view.standing, view.IsWhole = view.Sightings[0].Source, standings[view.Digest], instructions.Digest(view.Text) == view.Digest
	return view, err
}

func (v *visit) filePage() error {
	view, err := v.file()
	if err != nil {
		return err
	}
	refusals, _, err := v.Store.Search(v.ctx, store.Filter{OnlyRefusals: true, File: view.Digest, Limit: recentRefusals})
	if err != nil {
		return err
	}
	isCited := map[int]bool{}
	for _, d := range refusals {
		var cited []policy.Ruling
		for _, file := range d.Instructions {
			if file.Digest == view.Digest {
				cited = append(cited, citations(d, file)...)
			}
		}
		for _, r := range cited {
			isCited[r.Source.Line] = true
		}
		if len(cited) > 0 && len(view.Caused) < pageSize {
			view.Caused = append(view.Caused, d)
		}
	}
	for _, line := range approvals.Lines(view.Text) {
		view.Lines = append(view.Lines, fileLine{line, isCited[line.Number]})
	}
	if err := v.addChanges(&view); err != nil {
		return err
	}
	return v.render("file", "Instruction file", view)
}

func (v *visit) addChanges(view *fileView) error {
	for _, sighting := range view.Sightings {
		previous, err := v.Store.PreviousVersion(v.ctx, sighting)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		view.Previous = &previous
		before, err := v.Store.InstructionText(v.ctx, previous.Digest)
		if err == nil && before != "" && view.Text != "" {
			view.Changes, err = diff(before, view.Text)
		}
		return err
	}
	return nil
}

func (v *visit) pinFile() error {
	file, err := v.file()
	if err != nil {
		return err
	}
	pin := store.Pin{Instruction: store.Instruction{Digest: file.Digest, Source: file.Source, Time: time.Now()}}
	// A text that was cut or masked is another text, which nobody meant to vet.
	if file.IsWhole {
		pin.Text = file.Text
	}
	var b store.Batch
	change := v.r.PathValue("change")
	switch {
	case change == "vet" && file.Status == trust.Blocked:
		return refuse(http.StatusConflict, "This file is blocked. Unblock it first.")
	case change == "vet":
		pin.Status = string(trust.Vetted)
		if pin.Workspaces, err = trust.CleanWorkspaces(strings.Split(v.field("workspaces"), "\n")); err != nil {
			return refuse(http.StatusBadRequest, "Nothing was changed: %s.", err)
		}
		// The file may be vetted by the pin of its text with comments, whose workspaces would stay.
		if file.Pin != "" {
			pin.Instruction = store.Instruction{Digest: file.Pin, Time: pin.Time}
		}
		b.SetPin(pin)
	case change == "block":
		pin.Status = string(trust.Blocked)
		b.SetPin(pin)
	case change == "unpin" && file.Pin != "":
		b.RemovePin(file.Pin)
	default:
		return store.ErrNotFound
	}
	pin.Source = file.Source
	b.Audit(v.pass.Name, "file."+change, file.Digest, pin.Describe())
	if err := v.Store.Commit(v.ctx, b); err != nil {
		return err
	}
	return v.redirect(Path + "/files/" + file.Digest)
}
