package blockhash

import (
	"hash/crc32"
	"math/bits"
)

// Rolls reports whether the hash has a Roller.
func (h Hash) Rolls() bool { return h == CKSum || h == CRC32 }

// Roller moves a block of a fixed size along a file, at a cost for each byte that does not depend on that size.
//
// A CRC is linear: a block's sum is that of as many zeros, XOR a term for each of its bytes. A State holds those terms.
// To roll is to move them all by one byte, to add that of the byte which enters, and to take out that of the byte which
// leaves.
type Roller struct {
	isReversed            bool
	sumOfZeros            Sum
	moves, enters, leaves [256]State
}

// State stands for a sum while it is rolled. Two states are equal if their sums are.
type State uint32

// NewRoller is for a hash that Rolls.
func (h Hash) NewRoller(size int64) *Roller {
	summer := h.NewSummer()
	r := &Roller{isReversed: h == CKSum, sumOfZeros: summer.SumOfZeros(size)}
	for value, term := range crc32.IEEETable {
		r.moves[value] = State(term)
	}
	for value := 1; value < 256; value++ {
		lowestBit := value & -value
		if value == lowestBit {
			r.enters[value] = r.StateOf(summer.sumWithByte(size, size-1, byte(value)))
			r.leaves[value] = r.move(r.StateOf(summer.sumWithByte(size, 0, byte(value))))
		} else {
			r.enters[value] = r.enters[lowestBit] ^ r.enters[value-lowestBit]
			r.leaves[value] = r.leaves[lowestBit] ^ r.leaves[value-lowestBit]
		}
	}
	return r
}

// StateOf takes the sum of a block of the roller's size.
func (r *Roller) StateOf(sum Sum) State {
	terms := uint32(sum ^ r.sumOfZeros)
	if r.isReversed {
		return State(bits.Reverse32(terms))
	}
	return State(terms)
}

// Roll returns the state of the block that begins one byte later.
func (r *Roller) Roll(state State, leaving, entering byte) State {
	return r.move(state) ^ (r.enters[entering] ^ r.leaves[leaving])
}

func (r *Roller) move(state State) State { return r.moves[byte(state)] ^ state>>8 }
