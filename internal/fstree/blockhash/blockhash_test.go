package blockhash

import (
	"os/exec"
	"strings"
	"testing"

	"ferry.kube/tests/tree"
)

func sumOf(t *testing.T, hash Hash, block string) Sum {
	t.Helper()
	sum, err := hash.NewSummer().Sum(strings.NewReader(block))
	if err != nil {
		t.Fatal(err)
	}
	return sum
}

func TestASumIsWhatItsProgramPrints(t *testing.T) {
	for hash, line := range map[Hash]string{
		CKSum:  "930766865 9",
		CRC32:  "cbf43926",
		MD5:    "25f9e794323b453885f5181f1b624d0b  -",
		SHA256: "15e2b0d3c33891ebb0f1ef609ec419420c20e320ce94c65fbc8c3312448eb225  -",
	} {
		if printed, ok := hash.Parse(line); !ok || printed != sumOf(t, hash, "123456789") {
			t.Errorf("%s: %q is read as %x", hash, line, printed)
		}
		for _, line := range []string{"", "usage: " + string(hash), " 9", "-1"} {
			if _, ok := hash.Parse(line); ok {
				t.Errorf("%s: %q was accepted", hash, line)
			}
		}
	}
}

func TestCKSumAgreesWithTheProgramAtAnyLength(t *testing.T) {
	for _, size := range []int{0, 1, 7, 8, 255, 256, 4097, 65536, 70_001} {
		block := tree.Random(byte(size), size)
		cmd := exec.Command("cksum")
		cmd.Stdin = strings.NewReader(block)
		line, err := cmd.Output()
		if printed, _ := CKSum.Parse(string(line)); err != nil || printed != sumOf(t, CKSum, block) {
			t.Errorf("%d bytes: the program prints %q; %v", size, line, err)
		}
	}
}

func TestTheSumOfZeros(t *testing.T) {
	for _, hash := range All() {
		for _, size := range []int{0, 1, 100_000} {
			if hash.NewSummer().SumOfZeros(int64(size)) != sumOf(t, hash, strings.Repeat("\x00", size)) {
				t.Errorf("%s of %d bytes", hash, size)
			}
		}
	}
}

func TestRollingGivesTheSumAtEachOffset(t *testing.T) {
	content := tree.Random(1, 1500)
	for _, hash := range []Hash{CKSum, CRC32} {
		for _, size := range []int{1, 16, 300, 1024} {
			roller := hash.NewRoller(int64(size))
			state := roller.StateOf(sumOf(t, hash, content[:size]))
			for offset := 1; offset+size <= len(content); offset++ {
				state = roller.Roll(state, content[offset-1], content[offset+size-1])
				if state != roller.StateOf(sumOf(t, hash, content[offset:offset+size])) {
					t.Fatalf("%s of %d bytes is wrong at %d", hash, size, offset)
				}
			}
		}
	}
}
