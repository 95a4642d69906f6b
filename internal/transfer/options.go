package transfer

import (
	"fmt"
	"strings"

	"github.com/git-pkgs/gitignore"

	"ferry.kube/internal/filemode"
)

// Options are those of k8s_cp that shape a copy.
type Options struct {
	NoPreserve    bool     `option:"no_preserve" default:"false"`
	ContentsOnly  bool     `option:"contents_only" default:"false"`
	Mode          any      `option:"mode"`
	DirectoryMode any      `option:"directory_mode"`
	Owner         string   `option:"owner"`
	Group         string   `option:"group"`
	Force         bool     `option:"force" default:"true"`
	Delete        bool     `option:"delete" default:"false"`
	Exclude       []string `option:"exclude"`
	Follow        bool     `option:"follow" default:"false"`
	Verify        string   `option:"verify" default:"size" choices:"size,checksum"`
	Compress      string   `option:"compress" default:"auto" choices:"auto,always,never"`
}

// Validate checks the options that have a syntax of their own.
func (o Options) Validate() error {
	_, err := o.rules()
	return err
}

// rules are the options, parsed.
type rules struct {
	Options
	modes   map[kind]askedMode
	matcher *gitignore.Matcher
}

type askedMode struct {
	filemode.Mode
	preserve bool // the source's, even with no_preserve
}

func (o Options) rules() (rules, error) {
	ofFiles, err := parseMode("mode", o.Mode)
	if err != nil {
		return rules{}, err
	}
	ofDirectories, err := parseMode("directory_mode", o.DirectoryMode)
	if err != nil {
		return rules{}, err
	}
	r := rules{Options: o, modes: map[kind]askedMode{file: ofFiles, directory: ofDirectories}, matcher: gitignore.New("")}
	for _, lines := range o.Exclude { // an item may be a whole .gitignore
		r.matcher.AddPatterns([]byte(strings.TrimPrefix(lines, "\uFEFF")), "")
	}
	if errs := r.matcher.Errors(); len(errs) > 0 {
		return rules{}, fmt.Errorf("exclude: the pattern %q is not valid: %s", errs[0].Pattern, errs[0].Message)
	}
	return r, nil
}

func parseMode(option string, value any) (askedMode, error) {
	if text, _ := value.(string); strings.TrimSpace(text) == "preserve" {
		return askedMode{preserve: true}, nil
	}
	mode, err := filemode.Parse(value)
	if err != nil {
		return askedMode{}, fmt.Errorf("%s: %w", option, err)
	}
	return askedMode{Mode: mode}, nil
}

// excludes takes a path relative to the copy's root.
func (r rules) excludes(name string, k kind) bool {
	return len(r.Exclude) > 0 && r.matcher.MatchPath(name, k == directory)
}
