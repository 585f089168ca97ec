package written

import (
	"iter"
	"slices"
	"strings"
)

// A History is the earlier calls of a conversation.
type History interface {
	Len() int
	// MayWrite reports whether call i could have written a file whose base
	// name holds one of names, in any letter case. No names means any file.
	MayWrite(i int, names []string) bool
	// Replay makes call i's writes.
	Replay(i int, into *Files)
}

// Past replays each call of a history at most once, and only when a question
// needs it.
type Past struct {
	history    History
	writes     map[int][]record
	candidates map[string][]int
	tasks      map[string]readTasks
	work       int
}

// maxWork bounds a turn, and the replay of a history, in which each call may
// look at all before it. Past it, every file counts as unseen.
const maxWork = 10_000_000

// spend reports whether there is room for more work.
func (f *Files) spend(work int) bool {
	if f.replaying {
		f.past.work += work
	} else {
		f.work += work
	}
	return f.work <= maxWork && (f.past == nil || f.past.work <= maxWork)
}

// NewPast does not touch history yet.
func NewPast(history History) *Past {
	return &Past{history: history, writes: map[int][]record{}, candidates: map[string][]int{}, tasks: map[string]readTasks{}}
}

// Files starts a turn after the whole history. Its writes leave p as it is.
func (p *Past) Files() *Files { return &Files{past: p, before: p.history.Len()} }

// At is what past call i found, for replaying it.
func (p *Past) At(i int) *Files { return &Files{past: p, before: i, replaying: true} }

func (p *Past) mayWrite(names []string) []int {
	key := strings.Join(names, "/")
	calls, ok := p.candidates[key]
	if !ok {
		for i := range p.history.Len() {
			if p.history.MayWrite(i, names) {
				calls = append(calls, i)
			}
		}
		p.candidates[key] = calls
	}
	return calls
}

func (p *Past) replay(i int) []record {
	records, ok := p.writes[i]
	if !ok {
		into := p.At(i)
		p.history.Replay(i, into)
		records = into.records
		p.writes[i] = records
	}
	return records
}

// all yields, oldest first, at least the records of files with such names.
func (f *Files) all(names []string) iter.Seq[record] {
	f.consulted = true
	return func(yield func(record) bool) {
		yieldAll := func(records []record) bool {
			return f.spend(len(records)+1) && !slices.ContainsFunc(records, func(r record) bool { return !yield(r) })
		}
		if f.past != nil && f.spend(f.before) {
			for _, i := range f.past.mayWrite(names) {
				if i >= f.before {
					break
				}
				if !yieldAll(f.past.replay(i)) {
					return
				}
			}
		}
		yieldAll(f.records)
	}
}

// Parallel reads n calls that may run in any order. Read is called for each in
// turn, and again for one that looked at files if a later call wrote any. The
// second time it also sees those later writes.
func (f *Files) Parallel(n int, read func(i int, files *Files)) {
	starts, consulted := make([]int, n+1), make([]bool, n)
	wasConsulted := f.consulted
	for i := range n {
		starts[i], f.consulted = len(f.records), false
		read(i, f)
		consulted[i] = f.consulted
		wasConsulted = wasConsulted || f.consulted
	}
	starts[n], f.consulted = len(f.records), wasConsulted
	for i := range n {
		if !consulted[i] || starts[i+1] == len(f.records) {
			continue
		}
		view := &Files{past: f.past, before: f.before, replaying: f.replaying, work: f.work}
		view.records = append(view.records, f.records[:starts[i]]...)
		for _, r := range f.records[starts[i+1]:] {
			r.Maybe, r.later = true, true
			view.records = append(view.records, r)
		}
		read(i, view)
		f.work = view.work
	}
}
