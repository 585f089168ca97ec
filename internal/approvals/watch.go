package approvals

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/hearsay-gateway/hearsay/internal/display"
	"github.com/hearsay-gateway/hearsay/internal/store"
)

// An Answerer is a Desk or a Client.
type Answerer interface {
	Board(ctx context.Context) (Board, error)
	Watch(ctx context.Context, seen string) (version string, err error)
	Case(ctx context.Context, id string) (Case, error)
	Answer(ctx context.Context, id string, a store.Answer) error
	Revoke(ctx context.Context, id string) error
}

// Watch counts as watching and prints each open question, until ctx ends. If in
// is a terminal it takes them one at a time, and a key answers; days is then how
// long an approval for a workspace lasts.
func Watch(ctx context.Context, at Answerer, in io.Reader, out io.Writer, days int) error {
	w := &watcher{at: at, screen: out, out: out, days: days, settle: 500 * time.Millisecond}
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		before, err := term.MakeRaw(int(file.Fd()))
		if err != nil {
			return err
		}
		defer term.Restore(int(file.Fd()), before) //nolint:errcheck // A terminal that has gone needs no restoring.
		w.keyboard = in
	}
	return w.run(ctx)
}

type watcher struct {
	at Answerer
	// out leads to screen, through the line editor if there is one.
	screen, out io.Writer
	days        int
	// keyboard is nil where questions are only printed.
	keyboard io.Reader
	// A key that comes within settle of a question was meant for something else.
	settle time.Duration

	terminal *term.Terminal
	open     []Case
	// shown holds the HeldUntil of each open question that has been printed.
	shown   map[string]time.Time
	current *Case
	since   time.Time
}

// news is a board, or why there is none.
type news struct {
	Board
	err error
}

func (w *watcher) run(ctx context.Context) error {
	if _, err := w.at.Watch(ctx, ""); err != nil {
		return err
	}
	var following sync.WaitGroup
	defer following.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	boards := make(chan news, 1)
	following.Go(func() { w.follow(ctx, boards) })
	var keys <-chan byte
	if w.keyboard != nil {
		keys = w.listen(ctx)
	}
	fmt.Fprintln(w.out, "Watching: agents now wait for your answer. Ctrl-C stops.")

	for isAway := false; ; w.showNext() {
		select {
		case <-ctx.Done():
			return nil
		case key, ok := <-keys:
			if !ok || !w.press(ctx, key) {
				return nil
			}
		case n := <-boards:
			switch {
			case errors.Is(n.err, ErrSignedOut):
				return n.err
			case n.err != nil && !isAway:
				fmt.Fprintln(w.out, "Not watching, and trying again:", display.Visible(n.err.Error()))
			case n.err == nil && isAway:
				fmt.Fprintln(w.out, "Watching again.")
			}
			if isAway = n.err != nil; !isAway {
				w.take(n.Open)
			}
		}
	}
}

// follow keeps watching while a reason is typed, and leaves the latest news in boards.
func (w *watcher) follow(ctx context.Context, boards chan news) {
	for seen := ""; ; {
		var n news
		version, err := w.at.Watch(ctx, seen)
		if n.err = err; err == nil && version == seen {
			continue
		} else if err == nil {
			n.Board, n.err = w.at.Board(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		select {
		case <-boards:
		default:
		}
		boards <- n
		if seen = n.Version; n.err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(2 * time.Second):
			}
		}
	}
}

// listen reads the keyboard. Its goroutine cannot be woken, and ends with the process or the next key.
func (w *watcher) listen(ctx context.Context) <-chan byte {
	keys := make(chan byte)
	go func() {
		defer close(keys)
		for key := make([]byte, 1); ; {
			if _, err := io.ReadFull(w.keyboard, key); err != nil {
				return
			}
			select {
			case keys <- key[0]:
			case <-ctx.Done():
				return
			}
		}
	}()
	w.terminal = term.NewTerminal(keyStream{w.out, keys, ctx.Done()}, "Reason, told to the model: ")
	w.out = w.terminal
	return keys
}

// A keyStream lends the keys to the line editor.
type keyStream struct {
	io.Writer
	keys <-chan byte
	done <-chan struct{}
}

func (s keyStream) Read(into []byte) (int, error) {
	select {
	case key, ok := <-s.keys:
		if ok {
			return copy(into, []byte{key}), nil
		}
	case <-s.done:
	}
	return 0, io.EOF
}

func (w *watcher) take(open []Case) {
	shown := map[string]time.Time{}
	for _, c := range open {
		// A question comes up again when an agent starts to wait on it anew.
		if heldUntil, ok := w.shown[c.ID]; ok && (!c.IsHeld() || c.HeldUntil.Equal(heldUntil) || w.current != nil && w.current.ID == c.ID) {
			shown[c.ID] = c.HeldUntil
		}
	}
	w.open, w.shown = open, shown
	if w.current == nil {
		return
	}
	if i := slices.IndexFunc(open, func(c Case) bool { return c.ID == w.current.ID }); i < 0 {
		fmt.Fprintln(w.out, "It is no longer open.")
		w.current = nil
	} else if !open[i].IsHeld() && slices.ContainsFunc(open, func(c Case) bool { return c.IsHeld() && c.MayAnswer && !w.wasShown(c) }) {
		fmt.Fprintln(w.out, "Put off, since an agent is waiting on another.")
		delete(w.shown, w.current.ID)
		w.current = nil
	}
}

func (w *watcher) wasShown(c Case) bool {
	_, ok := w.shown[c.ID]
	return ok
}

func (w *watcher) showNext() {
	for _, c := range w.open {
		if w.current != nil || w.wasShown(c) {
			continue
		}
		w.shown[c.ID] = c.HeldUntil
		c.Print(w.out, Columns(w.screen))
		switch {
		case !c.MayAnswer:
			fmt.Fprintln(w.out, "It is not yours to answer.")
		case w.keyboard == nil:
			fmt.Fprintf(w.out, "Answer with: gateway approvals allow|deny %s\n", display.Visible(c.ID))
		default:
			fmt.Fprintf(w.out, "Allow [o]nce, for the [c]onversation or the [w]orkspace (%d days); [d]eny; [s]kip; [q]uit\n", w.days)
			w.current, w.since = &c, time.Now()
		}
	}
}

const ctrlC, ctrlD = 3, 4

// press reports whether to go on.
func (w *watcher) press(ctx context.Context, key byte) bool {
	if key == 'q' || key == ctrlC || key == ctrlD {
		return false
	} else if w.current == nil || time.Since(w.since) < w.settle {
		return true
	}
	var answer store.Answer
	switch key {
	case 'o':
		answer.Scope = store.Once
	case 'c':
		answer.Scope = store.ForConversation
	case 'w':
		answer = store.Answer{Scope: store.ForWorkspace, Days: w.days}
	case 'd':
		var err error
		if answer.Reason, err = w.terminal.ReadLine(); err != nil {
			return false
		}
	case 's':
		fmt.Fprintln(w.out, "Skipped.")
		w.current = nil
		return true
	default:
		return true
	}
	if err := w.at.Answer(ctx, w.current.ID, answer); err != nil {
		fmt.Fprintln(w.out, "Not answered:", display.Visible(err.Error()))
		return true
	}
	fmt.Fprintln(w.out, map[bool]string{true: "Denied.", false: "Allowed."}[answer.Scope == ""])
	w.current = nil
	return true
}
