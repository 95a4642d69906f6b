package transfer

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"
)

// Pull copies remotePath out of the container.
func (c Copier) Pull(ctx context.Context, remotePath, localPath string) (Outcome, error) {
	j, err := newJob(c, false)
	if err != nil {
		return Outcome{}, err
	}
	local := &localFS{localView: newLocalView(ctx)}
	j.dest, j.to = local, parsePath(localPath)
	if target, err := filepath.EvalSymlinks(j.to.path); err == nil {
		j.to.path = target // a link that the user names is followed, and not replaced
	}
	var listedAt time.Time
	j.survey = func() (source, error) {
		j.remote.readClock()
		from, err := surveyRemote(j.remote, remotePath, j.policy.rules, c.Warn)
		listedAt = j.remote.clock.now()
		return from, err
	}
	j.carry = func(files []*step, arrived *odometer) error {
		defer local.closeNear()
		d := downloader{
			from: j.remote, to: local, gauge: j.gauge(), arrived: arrived, received: map[*step]bool{}, steady: map[*step]bool{},
			rules: j.policy.stampRules, listedAt: listedAt,
		}
		return d.download(files)
	}
	outcome, err := j.run(ctx)
	return outcome, errors.Join(err, local.close(err != nil))
}

// surveyRemote follows a source that is a link.
func surveyRemote(remote *remoteFS, written string, r rules, warn func(string)) (source, error) {
	at := parsePath(written)
	found, err := remote.stat([]string{at.path}, true)
	switch {
	case err != nil:
		return source{}, err
	case remote.unseen != nil && strings.HasSuffix(remote.unseen.text, "Permission denied"):
		return source{}, remote.unseen
	case found[0].kind == missing || (at.directory && found[0].kind != directory):
		return source{}, RefusedError(written + " does not exist in remote pod filesystem")
	}
	return listSource(remote, written, found[0], r, warn)
}
