//go:build unix

package privatepg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	binVariable = "CROSSCHECK_PG_BIN"
	oldestMajor = 14

	installHint = "install the server (`apt install postgresql`, `dnf install postgresql-server` or `brew install postgresql@18`), " +
		"point " + binVariable + " at the folder that holds initdb and postgres, or set store.url in the config"
)

// usualFolders are where packages put the programs, off the PATH.
var usualFolders = []string{
	"/usr/lib/postgresql/*/bin", // Debian, Ubuntu
	"/usr/pgsql-*/bin",          // RHEL and Fedora, from PGDG
	"/usr/libexec/postgresql*",  // Alpine
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
	"/usr/local/pgsql/bin",
}

var (
	firstNumber = regexp.MustCompile(`\d+`)
	errNoServer = errors.New("holds no initdb and postgres")
)

// programs is a folder with the server's programs.
type programs struct {
	dir   string
	major int
}

// findPrograms returns the first install of the wanted major version, or of any
// supported one if that is 0.
func findPrograms(ctx context.Context, a account, wanted int) (programs, error) {
	var passedOver []string
	for i, dir := range candidates(ctx) {
		p, err := inspect(ctx, a, dir)
		switch {
		case ctx.Err() != nil:
			return p, ctx.Err()
		case err != nil && i == 0 && os.Getenv(binVariable) != "":
			return p, fmt.Errorf("%s: %s %w", binVariable, dir, err)
		case errors.Is(err, errNoServer):
		case err != nil:
			passedOver = append(passedOver, fmt.Sprintf("%s %v", dir, err))
		case p.major == wanted || wanted == 0 && p.major >= oldestMajor:
			return p, nil
		default:
			passedOver = append(passedOver, fmt.Sprintf("%s is version %d", dir, p.major))
		}
	}
	found := ""
	if len(passedOver) > 0 {
		found = " (" + strings.Join(passedOver, "; ") + ")"
	}
	if wanted == 0 {
		return programs{}, fmt.Errorf("found no Postgres server of version %d or later%s; %s", oldestMajor, found, installHint)
	}
	return programs{}, fmt.Errorf("its data is from Postgres %d, whose programs were not found%s; install them or point %s at them, "+
		"upgrade postgres/data with pg_upgrade, or move the folder away to start without the history", wanted, found, binVariable)
}

// candidates lists folders, the likeliest to be meant first.
func candidates(ctx context.Context) (dirs []string) {
	add := func(dir string) {
		if absolute, err := filepath.Abs(dir); err == nil && dir != "" && !slices.Contains(dirs, absolute) {
			dirs = append(dirs, absolute)
		}
	}
	add(os.Getenv(binVariable))
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if program, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb")); err == nil && filepath.IsAbs(dir) {
			add(filepath.Dir(program))
		}
	}
	if out, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		add(strings.TrimSpace(string(out)))
	}
	for _, pattern := range usualFolders {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		prefix, _, _ := strings.Cut(pattern, "*")
		version := func(dir string) int { return numberIn(strings.TrimPrefix(dir, prefix)) }
		slices.SortStableFunc(matches, func(a, b string) int { return cmp.Compare(version(b), version(a)) })
		for _, dir := range matches {
			add(dir)
		}
	}
	return dirs
}

// inspect runs the server's program as the account, which shows that the account can.
func inspect(ctx context.Context, a account, dir string) (programs, error) {
	for _, name := range []string{"initdb", "postgres"} {
		if _, err := exec.LookPath(filepath.Join(dir, name)); err != nil {
			return programs{}, errNoServer
		}
	}
	out, err := a.command(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	switch {
	case errors.Is(err, os.ErrPermission) && !a.isCaller():
		return programs{}, fmt.Errorf("is closed to user %d, which runs Postgres in place of root", a.uid)
	case err != nil:
		return programs{}, fmt.Errorf("holds a postgres that does not run: %w", err)
	}
	return programs{dir, numberIn(string(out))}, nil
}

func numberIn(text string) int {
	n, _ := strconv.Atoi(firstNumber.FindString(text))
	return n
}
