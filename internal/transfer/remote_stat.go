package transfer

import "fmt"

// remoteStat is a stat of many paths, whose requests can go with any exchange.
type remoteStat struct {
	requests        []request
	paths, operands []string
	byOperand       map[string]entry
	unseen          *ContainerError // why it missed a path
}

func (r *remoteFS) newStat(words, paths []string) *remoteStat {
	s := &remoteStat{paths: paths, operands: r.operands(paths), byOperand: map[string]entry{}}
	miss := func(e *ContainerError) error {
		if !e.unseen { // such as an I/O error, which is not "missing"
			return e
		}
		s.unseen = e
		return nil
	}
	s.requests = describing(request{words: words, declined: miss}, &census{}, func(e entry) error { s.byOperand[e.path] = e; return nil }, s.operands)
	return s
}

func (s *remoteStat) entries() ([]entry, error) {
	found := make([]entry, len(s.paths))
	for i, name := range s.paths {
		found[i] = s.byOperand[s.operands[i]]
		if found[i].kind == missing && s.unseen == nil {
			return nil, fmt.Errorf("the container's stat printed nothing about %s", name)
		}
		found[i].path = name
	}
	return found, nil
}
