package written

import (
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/signs"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/tasks"
)

// A Fact is something small that a call leaves behind, to be stored for when
// compaction has taken the call away. A fact can only make a verdict stricter.
type Fact struct {
	Kind string `json:"kind"`
	Path string `json:"path,omitzero"`
	Name string `json:"name,omitzero"`
	Text string `json:"text,omitzero"`
}

// The kinds of fact about files. The values are stored.
const (
	wroteFile  = "file"        // Text tells the first write from another
	wroteSign  = "sign"        // Name is the sign's kind, and Text its detail
	wroteTask  = "task"        // Name is the task, and Text its command
	unseenTask = "unseen task" // Name is the task, if that is known
	madeLink   = "link"
	lostWrite  = "lost"
)

// IsLoss reports whether the fact is that some write is not known.
func (fact Fact) IsLoss() bool { return fact.Kind == lostWrite }

// Facts lists what must outlast the calls that f was made from.
func (f *Files) Facts() []Fact {
	var facts []Fact
	if f.isLost {
		facts = append(facts, Fact{Kind: lostWrite})
	}
	for _, e := range f.entries {
		if e.isLink {
			facts = append(facts, Fact{Kind: madeLink, Path: e.path})
		}
		if e.first != "" {
			facts = append(facts, Fact{Kind: wroteFile, Path: e.path, Text: e.first})
		}
		for _, sign := range e.signs {
			facts = append(facts, Fact{Kind: wroteSign, Path: e.path, Name: string(sign.Kind), Text: sign.Detail})
		}
		for _, t := range e.allTasks() {
			fact := Fact{Kind: wroteTask, Path: e.path, Name: t.Name, Text: t.Command}
			if t.Unseen {
				fact.Kind = unseenTask
			}
			facts = append(facts, fact)
		}
	}
	return facts
}

// Recall adds a stored fact that is not among f's own. One that is not about
// files changes nothing.
func (f *Files) Recall(fact Fact) {
	if fact.IsLoss() {
		f.Lose()
	}
	if fact.Path == "" {
		return
	}
	e := f.edit(fact.Path)
	if e == nil {
		return
	}
	switch fact.Kind {
	case wroteSign:
		e.signs = signs.Add(e.signs, signs.Sign{Kind: signs.Kind(fact.Name), Detail: fact.Text})
	case wroteTask, unseenTask:
		e.keepTasks(tasks.Task{Name: fact.Name, Command: fact.Text, Unseen: fact.Kind == unseenTask})
	case madeLink:
		e.isLink = true
	default:
		e.dropped = true
	}
}
