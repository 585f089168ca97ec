package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hearsay-gateway/hearsay/internal/store"
)

//go:embed templates static
var assets embed.FS

// pages parses each page with the layout and the shared parts, when it is first asked for.
type pages map[string]func() (*template.Template, error)

func parsePages() pages {
	all := pages{}
	files, _ := fs.Glob(assets, "templates/*.html")
	for _, file := range files {
		all[strings.TrimSuffix(path.Base(file), ".html")] = sync.OnceValues(func() (*template.Template, error) {
			page := template.New("").Funcs(templateFuncs)
			for _, part := range []string{"templates/shared/layout.html", "templates/shared/calls.html", "templates/shared/questions.html", file} {
				text, err := assets.ReadFile(part)
				if err == nil {
					// A checkout with CRLF would have its line ends spelt out.
					_, err = page.New(part).Parse(strings.ReplaceAll(string(text), "\r", ""))
				}
				if err != nil {
					return nil, err
				}
			}
			return page, nil
		})
	}
	return all
}

// A section is an entry of the navigation.
type section struct {
	Title, Path string
	needs       role
	pages       []string
	IsCurrent   bool
}

var sections = []section{
	{Title: "Approvals", Path: "", needs: member, pages: []string{"approvals", "question"}},
	{Title: "Decisions", Path: "/decisions", needs: member, pages: []string{"decisions", "decision", "conversation"}},
	{Title: "Files", Path: "/files", needs: viewer, pages: []string{"files", "file"}},
	{Title: "Policy", Path: "/policy", needs: viewer, pages: []string{"policy"}},
	{Title: "Experiments", Path: "/experiments", needs: viewer, pages: []string{"experiments"}},
	{Title: "Keys", Path: "/keys", needs: member, pages: []string{"keys"}},
	{Title: "Audit", Path: "/audit", needs: viewer, pages: []string{"audit"}},
}

// A frame is what every page is rendered from. Page is the page's own view.
type frame struct {
	Title, Name, CSRF   string
	Role                role
	IsViewer, IsAdmin   bool
	Banner, ReloadFault string
	Sections            []section
	Page                any
}

func (v *visit) render(page, title string, view any) error {
	return v.renderAs(http.StatusOK, page, title, view)
}

func (v *visit) renderAs(status int, page, title string, view any) error {
	f := frame{Title: title, Name: v.pass.Name, CSRF: v.csrf, Role: v.role, IsViewer: v.role >= viewer, IsAdmin: v.role >= admin, Banner: v.Banner, Page: view}
	if f.IsViewer {
		f.ReloadFault = v.ReloadFault
	}
	for _, s := range sections {
		if s.IsCurrent = slices.Contains(s.pages, page); v.role >= s.needs {
			f.Sections = append(f.Sections, s)
		}
	}
	parsed, err := v.console.pages[page]()
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := parsed.ExecuteTemplate(&html, "layout", f); err != nil {
		return err
	}
	// This holds for every field and attribute, also one that a template does not mark.
	v.write(status, "text/html; charset=utf-8", []byte(spellOut(html.String(), "", "")))
	return nil
}

var staticTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

// staticVersion is in each static file's URL, so that browsers may keep them for good.
var staticVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	files, _ := fs.Glob(assets, "static/*")
	for _, file := range files {
		content, _ := assets.ReadFile(file)
		sum.Write(content)
	}
	return store.Letters(sum.Sum(nil)[:8])
})

func (v *visit) static() error {
	name := v.r.PathValue("name")
	content, err := assets.ReadFile("static/" + name)
	if err != nil || staticTypes[path.Ext(name)] == "" {
		return store.ErrNotFound
	}
	if v.field("v") == staticVersion() {
		v.w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	v.write(http.StatusOK, staticTypes[path.Ext(name)], content)
	return nil
}
