package written

import (
	"sync"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/screen"
)

// maxScreenedBytes bounds the sources whose results are kept.
const maxScreenedBytes = 16 << 20

// screens holds what the screen found in each text. Every copy of one
// conversation's Files shares it, so a text is screened once, however often it is run.
type screens struct {
	mu      sync.Mutex
	results map[source]screen.Result
	size    int
}

type source struct{ language, text string }

// Screen is screen.Code for the text of a written file.
func (f *Files) Screen(language, text string) screen.Result {
	s, key := f.screens, source{language, text}
	if s == nil {
		return screen.Code(language, text)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	result, known := s.results[key]
	if known {
		return result
	}
	result = screen.Code(language, text)
	if s.results == nil || s.size+len(text) > maxScreenedBytes {
		s.results, s.size = map[source]screen.Result{}, 0
	}
	s.results[key] = result
	s.size += len(text)
	return result
}

func (s *screens) bytes() int {
	if s == nil {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}
