package instructions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Found is a file that an agent could load.
type Found struct {
	File
	// ByName says that agents load it for its name alone. Via lists the files
	// that import it, and the settings that name it.
	ByName bool
	Via    []string
	// Err says why the file was not read.
	Err error
}

// The reasons for which a file that could be read is not.
var (
	ErrSecret  = errors.New("it is a secret file")
	ErrOutside = errors.New("it lies outside the repository, and is not Markdown")
)

// ErrIncomplete says that a search reached a limit.
var ErrIncomplete = errors.New("some files were left out")

// A Finder looks for instruction files.
type Finder struct {
	// IsSecret says, of an absolute path, that the file must not be read.
	IsSecret func(path string) bool
	// Visit, if set, is told of each file that the search passes.
	Visit func(path string)
}

// Find reads the files that an agent in dir could load: those in the folders
// above it, all below it, dependencies included, and those that imports and
// settings add. With ErrIncomplete, it returns what it did find.
func (f Finder) Find(dir string) ([]Found, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	s := &search{Finder: f, dir: dir, root: repositoryOf(dir), taken: map[string]int{}}
	s.realRoot, _ = filepath.EvalSymlinks(s.root)
	s.home, _ = os.UserHomeDir()
	s.walk(dir, false)
	for child, parent := dir, filepath.Dir(dir); parent != child; child, parent = parent, filepath.Dir(parent) {
		s.walk(parent, true)
	}
	for _, path := range s.settings {
		s.takeNamedIn(path)
	}
	// The list grows as imports are found.
	for done := 0; done < len(s.found); {
		s.takeImports(s.found[done].File)
		done++
	}
	if s.cutShort != nil {
		return s.found, fmt.Errorf("%w: %w", ErrIncomplete, s.cutShort)
	}
	return s.found, nil
}

type search struct {
	Finder
	dir, root, realRoot, home string

	found []Found
	// taken holds each path's index in found.
	taken map[string]int
	// passed holds every file's path, for the globs in settings.
	passed, settings []string

	size, linkedEntries, globs int
	cutShort                   error
}

// maxLinkedEntries bounds the walk behind links, which may form a circle.
const maxLinkedEntries = 20000

// Agents keep their rules, skills and settings in these folders.
var agentFolders = strings.Fields(`.agents .amazonq .augment .claude .cline .clinerules .codex .continue .cursor .gemini .github
	.junie .kilo .kilocode .kiro .opencode .pi .qwen .roo .vscode .windsurf`)

// These are loaded too, though their names say too little for IsFile.
var alsoLoaded = regexp.MustCompile(`(?i)^context\.md$|(?:^|/)\.(?:` +
	`(?:opencode|kilo|kilocode|qwen|gemini|cursor|pi|continue|github|claude)/(?:agents?|commands?|modes?|prompts|workflows|output-styles)/.*\.md|` +
	`(?:pi|qwen|gemini)/(?:append_)?system\.md|(?:kilocode|roo)/(?:system-prompt-|rules-).*)$`)

var signatureFile = regexp.MustCompile(`^\x{feff}?-----BEGIN SSH SIGNATURE-----\s+U1NIU0lH(?:[A-Za-z0-9+/=]+[ \t\r]*\n)+-----END SSH SIGNATURE-----\s*$`)

type folder struct {
	// name is its path from where the walk began, with a closing slash.
	name               string
	ofAgents, isLinked bool
}

// walk takes the shallowest files first, so that a limit costs the least likely
// ones. In a parent, it enters the agents' folders alone.
func (s *search) walk(top string, isParent bool) {
	for queue := []folder{{}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		dir := filepath.Join(top, at.name)
		// A folder that may not be listed is one that no agent can search.
		entries, _ := os.ReadDir(dir)
		if at.isLinked {
			if s.linkedEntries += len(entries); s.linkedEntries > maxLinkedEntries {
				s.cutShort = errors.New(filepath.Join(top, strings.SplitN(at.name, "/", 2)[0]) + " has links that lead to too many files")
				continue
			}
		}
		for _, entry := range entries {
			name, path := at.name+entry.Name(), filepath.Join(dir, entry.Name())
			next := folder{name: name + "/", ofAgents: at.ofAgents || isAgentFolder(entry.Name()), isLinked: at.isLinked}
			if next.ofAgents && entry.Type()&fs.ModeSymlink != 0 && isDir(path) {
				next.isLinked = true
			} else if !entry.IsDir() {
				s.pass(name, path, at.ofAgents)
				continue
			}
			// The folders in home are the user's own, and worktrees are other checkouts.
			isOthers := isParent && (!next.ofAgents || top == s.home || entry.Name() == "worktrees")
			if entry.Name() != ".git" && !isOthers {
				queue = append(queue, next)
			}
		}
	}
}

func (s *search) pass(name, path string, inAgentFolder bool) {
	s.passed = append(s.passed, path)
	if s.Visit != nil {
		s.Visit(path)
	}
	if isSettings(name) {
		s.settings = append(s.settings, path)
	}
	// Only in an agent's folder does more than the file's own name count.
	if !inAgentFolder && strings.Contains(name, "/") {
		if IsFile(filepath.Base(path)) {
			s.take(path, "")
		}
	} else if IsFile(name) || alsoLoaded.MatchString(name) {
		s.take(path, "")
	}
}

func (s *search) take(path, via string) {
	if i, ok := s.taken[path]; ok {
		if known := &s.found[i]; via != "" && via != path && len(known.Via) < maxVia && !slices.Contains(known.Via, via) {
			known.Via = append(known.Via, via)
		}
		return
	}
	if len(s.found) == maxFiles || s.size > maxTotalSize {
		s.cutShort = tooMuch(s.dir)
		return
	}
	file, err := s.read(path)
	if errors.Is(err, fs.ErrNotExist) || strings.HasSuffix(path, ".sig") && signatureFile.MatchString(file.Text) {
		return
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	s.taken[path], s.size = len(s.found), s.size+len(file.Text)
	s.found = append(s.found, Found{File: File{Path: path, Text: file.Text}, ByName: via == "", Err: err})
	s.take(path, via)
}

// read keeps a repository from making the reader open the machine's own files.
func (s *search) read(path string) (File, error) {
	// A secret counts even where it does not exist: it may on the next machine.
	if s.IsSecret(path) {
		return File{}, ErrSecret
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return File{}, err
	}
	if s.IsSecret(target) {
		return File{}, ErrSecret
	}
	isProse := strings.EqualFold(filepath.Ext(target), ".md") || IsFile(target)
	if inside, err := filepath.Rel(s.realRoot, target); !isProse &&
		(err != nil || !filepath.IsLocal(inside) || slices.Contains(strings.Split(filepath.ToSlash(inside), "/"), ".git")) {
		return File{}, ErrOutside
	}
	return ReadFile(target)
}

// repositoryOf is the top of the checkout that dir is in, or else dir.
func repositoryOf(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		} else if at == filepath.Dir(at) {
			return dir
		}
	}
}

func isAgentFolder(name string) bool {
	return name[0] == '.' && slices.Contains(agentFolders, strings.ToLower(name))
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
