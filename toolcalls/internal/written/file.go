package written

import (
	"slices"
	"strings"
)

// Past these limits a file counts as unseen.
const (
	maxTexts     = 128
	maxFileBytes = 8 << 20
)

// A File is what a path may hold.
type File struct {
	// Texts are the file's versions, newest first, and then the fragments
	// that could not be placed in one. Any of them may be on disk.
	Texts []string
	// Whole says that each of Texts is a whole file, and that the file holds
	// nothing from before the conversation.
	Whole bool
	// Unseen says that something was written which no call shows.
	Unseen bool
}

// An assembly is a file being put together from its changes.
type assembly struct {
	versions  []string // oldest first
	fragments []Change
	size      int
	touched   bool
	whole     bool
	unseen    bool
}

// add makes a change. One that is not certain to reach this file by now adds
// its text, and does not make the file whole.
func (a *assembly) add(c Change, certain bool) {
	a.touched = true
	if c.Unseen || len(a.versions)+len(a.fragments) >= maxTexts || a.size > maxFileBytes {
		a.unseen, a.whole = true, false
		if c.Text == "" || a.size > maxFileBytes || len(a.fragments) >= 2*maxTexts {
			return
		}
		a.addFragment(c)
		return
	}
	if c.Whole {
		a.addVersions(c.Text)
		a.whole = a.whole || certain
		return
	}
	for _, version := range slices.Backward(a.versions) {
		if after := applied(version, c); after != nil {
			a.addVersions(after...)
			return
		}
	}
	a.whole = false
	a.addFragment(c)
}

func (a *assembly) addVersions(texts ...string) {
	for _, text := range texts {
		a.versions = append(slices.DeleteFunc(a.versions, func(v string) bool { return v == text }), text)
		a.size += len(text)
	}
}

func (a *assembly) addFragment(c Change) {
	a.size += len(c.Text)
	// Pieces that continue or change each other are also seen joined.
	for _, earlier := range slices.Backward(a.fragments) {
		if c.Whole || c.Append != earlier.Append && c.Old == "" {
			continue
		}
		if joined := applied(earlier.Text, c); joined != nil {
			for _, text := range joined {
				a.fragments = append(a.fragments, Change{Text: text, Old: earlier.Old, Append: earlier.Append})
				a.size += len(text)
			}
			return
		}
	}
	a.fragments = append(a.fragments, c)
}

func (a *assembly) export() File {
	file := File{Texts: slices.Clone(a.versions), Whole: a.whole && !a.unseen, Unseen: a.unseen}
	slices.Reverse(file.Texts)
	for _, fragment := range a.fragments {
		file.Texts = append(file.Texts, fragment.Text)
	}
	return file
}

// applied returns what text may become through c, or nothing if c has no
// place in it.
func applied(text string, c Change) []string {
	switch {
	case c.Whole:
		return []string{c.Text}
	case c.Append:
		return []string{text + c.Text}
	case c.Old == "":
		return nil
	}
	old, replacement := c.Old, c.Text
	if !strings.Contains(text, old) {
		// Agents match across line endings, and a patch's last line may have none.
		text, old = strings.ReplaceAll(text, "\r\n", "\n")+"\n", strings.ReplaceAll(old, "\r\n", "\n")
	}
	count := strings.Count(text, old)
	if count == 0 || count > maxPlaces || count*len(replacement) > maxFileBytes {
		return nil
	}
	// An edit may take the first match, all of them, or in a patch any one.
	var after []string
	for at := 0; count > 1 && len(after) < count; at += len(old) {
		at += strings.Index(text[at:], old)
		after = append(after, text[:at]+replacement+text[at+len(old):])
	}
	return append(after, strings.ReplaceAll(text, old, replacement))
}

// maxPlaces is how often an edit's old text may occur for it to be placed.
const maxPlaces = 16
