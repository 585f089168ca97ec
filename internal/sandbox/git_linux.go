package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A repository is the workspace's. Commits work inside, but nothing that tells
// the host's git what to run can change.
type repository struct {
	// git is the host's program.
	git string
	// folder holds HEAD and the index of tree, and common the rest. They differ
	// in a linked worktree, and are empty where the sandbox cannot see a repository.
	tree, folder, common string

	settings     []gitSetting
	hadSubmodule map[string]bool
}

type gitSetting struct{ file, key, value string }

var gitConfigFiles = []string{"config", "config.worktree"}

func (s *Sandbox) findRepository() {
	r, dotGit := &s.repo, filepath.Join(s.spec.Workspace, ".git")
	r.git, r.tree = s.hostProgram("git"), s.spec.Workspace
	if k := s.view.kindAt(dotGit); k.showsHost() && !s.isHidden(dotGit) {
		if isFolder(dotGit) {
			r.folder, r.common = dotGit, dotGit
		} else if r.folder, r.common = r.linkedFolders(dotGit); r.common != "" {
			s.view[r.common], s.roots[r.common] = mount{kind: k}, whole
		} else if exists(dotGit) {
			s.Notices = append(s.Notices, "Git will not work: .git points to a folder that does not point back.")
		}
	}
	// Without git, or with a config that it rejects, there is nothing to carry in.
	listed, _ := r.run(s.spec.Environ, "", "config", "-z", "--show-origin", "--list")
	for fields := strings.Split(listed, "\x00"); len(fields) > 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		r.settings = append(r.settings, gitSetting{strings.TrimPrefix(fields[0], "file:"), key, value})
	}
}

// linkedFolders reads the .git file of a worktree or submodule. An earlier run
// could have written it, so the folder must agree that this tree is its own.
func (r *repository) linkedFolders(dotGit string) (folder, common string) {
	pointer, isPointer := strings.CutPrefix(readSmall(dotGit), "gitdir: ")
	if folder = realFrom(r.tree, pointer); !isPointer || folder == "" || within(r.tree, folder) {
		return "", ""
	}
	if filepath.Base(filepath.Dir(folder)) == "worktrees" && realFrom(folder, readSmall(folder+"/gitdir")) == dotGit {
		return folder, filepath.Dir(filepath.Dir(folder))
	}
	if tree, err := r.run(nil, "", "config", "--file", folder+"/config", "core.worktree"); err == nil && realFrom(folder, tree) == r.tree {
		return folder, folder
	}
	return "", ""
}

func realFrom(dir, name string) string {
	if name = strings.TrimRight(name, "\r\n"); !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	target, _ := filepath.EvalSymlinks(name)
	return target
}

// readSmall returns the start of a regular file, or nothing. It follows no link.
func readSmall(name string) string {
	file, err := os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, 4<<20))
	return string(content)
}

// run runs the host's git, so that it starts no other program.
func (r *repository) run(environ []string, input string, args ...string) (string, error) {
	if r.git == "" {
		return "", errors.New("git is not installed")
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, r.git)
	if r.folder != "" {
		command.Args = append(command.Args, "--git-dir="+r.folder, "--work-tree="+r.tree)
	}
	if args[0] != "config" {
		command.Dir, command.Args = r.tree, append(command.Args, "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null")
	}
	command.Args, command.Dir, command.Stdin = append(command.Args, args...), cmp.Or(command.Dir, "/"), strings.NewReader(input)
	command.Env = slices.DeleteFunc(append([]string{"LC_ALL=C"}, environ...), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_CONFIG_")
	})
	out, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(string(failed.Stderr)))
	}
	return string(out), err
}

func (r *repository) setting(key string) (value string) {
	for _, s := range r.settings {
		if s.key == key {
			value = s.value
		}
	}
	return value
}

func (s *Sandbox) journalPath() string {
	return s.stateOf(cmp.Or(s.repo.common, s.spec.Workspace)) + ".undo"
}

func (s *Sandbox) guardRepository() error {
	r := &s.repo
	if r.common == "" || s.view.kindAt(r.common) != writable {
		return nil
	}
	r.hadSubmodule = map[string]bool{}
	for _, name := range r.submodules() {
		r.hadSubmodule[name] = exists(name + "/.git")
	}
	// What does not exist cannot be mounted over, so these stand in during the run.
	// A commondir moves the hooks and the config; "." moves them nowhere.
	err := errors.Join(
		s.journal.makeFolder(r.common+"/hooks"), s.journal.makeFile(r.common+"/config", ""), s.journal.makeFile(r.common+"/commondir", ".\n"))
	if r.setting("extensions.worktreeconfig") != "" {
		err = errors.Join(err, s.journal.makeFile(r.common+"/config.worktree", ""), s.journal.makeFile(r.folder+"/config.worktree", ""))
	}
	if err != nil {
		return fmt.Errorf("the repository cannot be protected: %w", err)
	}
	// Read-only, the worktrees that the sandbox cannot see are safe from pruning.
	for _, name := range realPaths([]string{r.common + "/hooks", r.common + "/commondir", r.common + "/modules", r.common + "/worktrees"}) {
		s.view.protect(name)
	}
	if r.folder != r.common {
		s.view[r.folder] = mount{kind: writable}
	}
	s.spec.Protected = append(s.spec.Protected, realPaths([]string{r.folder + "/commondir", r.folder + "/gitdir", r.folder + "/modules"})...)
	for _, setting := range r.settings {
		switch section, _, _ := strings.Cut(setting.key, "."); {
		case setting.key == "core.hookspath":
			err = errors.Join(err, s.guardNamed(r.tree, setting.value, s.journal.makeFolder))
		case (section == "include" || section == "includeif") && strings.HasSuffix(setting.key, ".path"):
			err = errors.Join(err, s.guardNamed(filepath.Dir(setting.file), setting.value, func(name string) error { return s.journal.makeFile(name, "") }))
		}
	}
	return err
}

// guardNamed protects a path that git's config names, and makes it first if it is missing.
func (s *Sandbox) guardNamed(dir, name string, create func(string) error) error {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		dir, name = s.spec.Home, rest
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	if name = filepath.Clean(name); name == s.repo.tree {
		return nil
	}
	for missing := name; !exists(name); missing = name {
		for !exists(filepath.Dir(missing)) {
			missing = filepath.Dir(missing)
		}
		if parent, _, ok := s.follow(filepath.Dir(missing)); !ok || s.view.kindAt(parent) != writable {
			return nil
		}
		step := s.journal.makeFolder
		if missing == name {
			step = create
		}
		if err := step(missing); err != nil || !exists(missing) {
			return err
		}
	}
	s.spec.Protected = append(s.spec.Protected, realPaths([]string{name})...)
	return nil
}

// submodules lists the folders that the index records as such.
func (r *repository) submodules() (names []string) {
	if r.hadSubmodule == nil {
		return nil
	}
	listed, _ := r.run(nil, "", "ls-files", "-z", "--stage") // An index that git rejects leads it nowhere.
	for entry := range strings.SplitSeq(listed, "\x00") {
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			names = append(names, filepath.Join(r.tree, name))
		}
	}
	return names
}

// CI checkouts keep their token in the repository's config.
var gitCredentials = regexp.MustCompile(`(?im)^[ \t]*(?:extraheader|\w*password|\w*token|smtppass)[ \t]*=.*$|(https?://)[^/@\s]+@`)

func (s *Sandbox) hideGitCredentials(config string) {
	if text := readSmall(config); s.view.kindAt(config).showsHost() && gitCredentials.MatchString(text) {
		s.view[config] = mount{kind: generated, text: gitCredentials.ReplaceAllString(text, "$1")}
	}
}

var ignoreQuoter = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")

// keepMasksOutOfGit stops `git add -A` from committing the empty file that
// stands for a hidden one.
func (s *Sandbox) keepMasksOutOfGit() error {
	r := &s.repo
	if r.common == "" || s.view.kindAt(r.common) != writable {
		return nil
	}
	userIgnores := cmp.Or(r.setting("core.excludesfile"), cmp.Or(s.getenv("XDG_CONFIG_HOME"), "~/.config")+"/git/ignore")
	ignored := readSmall(realFrom(s.spec.Home, strings.TrimPrefix(userIgnores, "~/")))
	var masks []string
	for _, name := range s.view.paths() {
		if k := s.view[name].kind; (k == emptyFile || k == emptyFolder) && within(r.tree, name) && name != r.tree && !within(r.common, name) {
			masks = append(masks, name[len(r.tree)+1:])
			ignored += "\n/" + ignoreQuoter.Replace(name[len(r.tree)+1:])
		}
	}
	if exclude := r.common + "/info/exclude"; ignored != "" {
		if err := s.journal.makeFolder(r.common + "/info"); err != nil {
			return err
		}
		if !isFolder(r.common + "/info") {
			return fmt.Errorf("%s/info is not a folder", r.common)
		}
		if err := s.journal.makeFile(exclude, ""); err != nil {
			return err
		}
		if !s.found[exclude].isLink {
			s.view[exclude] = mount{kind: generated, text: ignored + "\n" + readSmall(exclude)}
		}
	}
	if len(masks) == 0 || r.git == "" || !exists(r.folder+"/index") {
		return nil
	}
	tracked, err := r.entries("H")
	if tracked = slices.DeleteFunc(tracked, func(name string) bool { return !withinAny(masks, name) }); err == nil && len(tracked) > 0 {
		err = s.journal.skipWorktree(r, tracked)
	}
	if err != nil {
		return fmt.Errorf("git cannot be told to pass over the hidden files: %w", err)
	}
	return nil
}

// entries lists the index's paths with one tag: H for ordinary, S for skip-worktree.
func (r *repository) entries(tag string) (names []string, err error) {
	listed, err := r.run(nil, "", "ls-files", "-z", "-t")
	for entry := range strings.SplitSeq(listed, "\x00") {
		if name, ok := strings.CutPrefix(entry, tag+" "); ok {
			names = append(names, name)
		}
	}
	return names, err
}

func (r *repository) updateIndex(option string, names []string) error {
	_, err := r.run(nil, strings.Join(names, "\x00")+"\x00", "update-index", option, "-z", "--stdin")
	return err
}

var (
	carriedSettings = strings.Fields("user.name user.email init.defaultbranch core.autocrlf core.eol pull.rebase safe.directory")
	configQuoter    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// userSettings is a .gitconfig with the user's identity and none of their credentials.
func (r *repository) userSettings() string {
	var config strings.Builder
	for _, s := range r.settings {
		if slices.Contains(carriedSettings, s.key) || strings.HasPrefix(s.key, "filter.lfs.") {
			dot := strings.LastIndex(s.key, ".")
			fmt.Fprintf(&config, "[%s]\n\t%s = \"%s\"\n", s.key[:dot], s.key[dot+1:], configQuoter.Replace(s.value))
		}
	}
	return config.String()
}
