package instructions

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// Limits on what one repository can make the search do.
const (
	maxImports  = 1000
	maxVia      = 8
	maxGlobs    = 100
	maxBrackets = 10000
)

var (
	// Agents look for imports outside code.
	code     = regexp.MustCompile("(?ms)^[ \t]*```[^`\n]*$.*?^[ \t]*```|^[ \t]*~~~.*?^[ \t]*~~~|`[^`\n]+`")
	imported = regexp.MustCompile(`(?:^|[\s\x{feff}])[*_(]*@((?:\\ |[^\s#\x00]){1,255})`)
)

func (s *search) takeImports(file File) {
	if !strings.Contains(file.Text, "@") {
		return
	}
	matches := imported.FindAllStringSubmatch(code.ReplaceAllString(file.Text, " "), maxImports)
	if len(matches) == maxImports {
		s.cutShort = errors.New(file.Path + " has too many imports to follow")
	}
	for _, match := range matches {
		name := strings.ReplaceAll(match[1], `\ `, " ")
		path := s.resolve(filepath.Dir(file.Path), name)
		if _, err := os.Lstat(path); err != nil || isDir(path) {
			path = s.resolve(filepath.Dir(file.Path), strings.TrimRight(name, ".,;:!?)*_"))
		}
		// Most words with an @ are handles and packages.
		if info, err := os.Stat(path); err == nil && !info.IsDir() || err != nil && s.IsSecret(path) {
			s.take(path, file.Path)
		}
	}
}

func (s *search) resolve(dir, name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome && s.home != "" {
		return filepath.Join(s.home, rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

var settingsFile = regexp.MustCompile(`(?i)(?:^|/)(?:(?:opencode|kilo)\.jsonc?|\.(?:qwen|gemini)/settings\.json)$`)

func isSettings(name string) bool {
	return strings.HasPrefix(strings.ToLower(filepath.Ext(name)), ".json") && settingsFile.MatchString(name)
}

// names is a setting that holds one name or a list. Other values name nothing.
type names []string

func (n *names) UnmarshalJSON(value []byte) error {
	var list []jsontext.Value
	if json.Unmarshal(value, &list) != nil {
		list = []jsontext.Value{value}
	}
	for _, item := range list {
		var name string
		if json.Unmarshal(item, &name) == nil && name != "" {
			*n = append(*n, name)
		}
	}
	return nil
}

// takeNamedIn takes the files that opencode's or Qwen Code's settings make
// into instructions. Settings that cannot be parsed name none.
func (s *search) takeNamedIn(path string) {
	file, err := s.read(path)
	// The parser recurses without a limit.
	if err != nil || strings.Count(file.Text, "[")+strings.Count(file.Text, "{") > maxBrackets {
		return
	}
	standard, err := hujson.Standardize([]byte(strings.TrimPrefix(file.Text, "\ufeff") + "\n"))
	var settings struct {
		Instructions    names          `json:"instructions"`
		ContextFileName names          `json:"contextFileName"`
		Context         jsontext.Value `json:"context"`
	}
	lenient := json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil || json.Unmarshal(standard, &settings, lenient) != nil {
		return
	}
	var context struct {
		FileName names `json:"fileName"`
	}
	if json.Unmarshal(settings.Context, &context, lenient) == nil {
		settings.ContextFileName = append(settings.ContextFileName, context.FileName...)
	}

	project := filepath.Dir(path)
	if isAgentFolder(filepath.Base(project)) {
		project = filepath.Dir(project)
	}
	// Both agents look in each folder from where they start up to the repository's top.
	dirs := []string{project}
	for at := s.dir; strings.HasPrefix(s.dir, project); at = filepath.Dir(at) {
		if at != project {
			dirs = append(dirs, at)
		}
		if at == s.root {
			break
		}
	}
	for _, name := range append(settings.Instructions, settings.ContextFileName...) {
		for _, dir := range dirs {
			if !strings.Contains(name, "://") {
				s.takeMatches(dir, name, path)
			}
		}
	}
}

func (s *search) takeMatches(dir, pattern, via string) {
	if !strings.ContainsAny(pattern, "*?[{") {
		if path := s.resolve(dir, pattern); !isDir(path) {
			s.take(path, via)
		}
		return
	}
	// Matching backtracks at each of these characters.
	if s.globs++; s.globs > maxGlobs || strings.Count(pattern, "*")+3*strings.Count(pattern, "{") > 10 {
		s.cutShort = errors.New(via + " has too many globs, or one that is too intricate to follow")
		return
	}
	base, glob := doublestar.SplitPattern(pattern)
	base = s.resolve(dir, base)
	// The walk does not pass what lies beside or above the folder.
	entries, _ := os.ReadDir(base)
	for _, entry := range entries {
		if ok, _ := doublestar.Match(glob, entry.Name()); ok && !entry.IsDir() {
			s.take(filepath.Join(base, entry.Name()), via)
		}
	}
	base += string(filepath.Separator)
	for _, path := range s.passed {
		if rest, isBelow := strings.CutPrefix(path, base); isBelow && doublestar.MatchUnvalidated(glob, filepath.ToSlash(rest)) {
			s.take(path, via)
		}
	}
}
