package property

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/enginetest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first configuration")
	configs   = flag.Uint64("configs", 48, "how many configurations to try")
	keep      = flag.String("keep", "", "a `folder` for the files of the configurations that fail")
)

const (
	// classes is the number of pairs of an engine and flags. A seed's class is its remainder.
	classes = 8
	// batchSize weighs the engine's start against its apply, which is quadratic in the size of the state.
	batchSize = 20
)

func engineOf(seed uint64) string { return []string{"terraform", "tofu"}[seed%2] }

func flagsOf(seed uint64) string {
	return []string{"--moves=blocks", "--numbered", "--positions=live", "--positions=pin"}[seed/2%4]
}

func TestMain(m *testing.M) { enginetest.BuildMain(m) }

// tally counts blocks by what became of them.
type tally struct {
	sync.Mutex
	// held counts the converted blocks that were held to the second promise.
	blocks, held int
	left         map[addr.Reason][]uint64
}

func TestPromises(t *testing.T) {
	var seeds [classes][]uint64
	for seed := *firstSeed; seed < *firstSeed+*configs; seed++ {
		seeds[seed%classes] = append(seeds[seed%classes], seed)
	}
	total := &tally{left: map[addr.Reason][]uint64{}}
	t.Cleanup(func() {
		t.Logf("%d blocks, %d of them converted and held to both promises", total.blocks, total.held)
		for _, reason := range slices.Sorted(maps.Keys(total.left)) {
			seeds := slices.Sorted(slices.Values(total.left[reason]))
			t.Logf("%d left as %s, as with the seeds %v", len(seeds), reason, seeds[:min(len(seeds), 12)])
		}
		// Leaving every block would keep both promises too.
		if total.blocks >= 50 && total.held < total.blocks*6/10 {
			t.Error("too few blocks were converted for the test to mean much")
		}
	})
	for _, class := range seeds {
		for chunk := range slices.Chunk(class, batchSize) {
			t.Run(fmt.Sprintf("%s from %d", engineOf(chunk[0]), chunk[0]), func(t *testing.T) {
				t.Parallel()
				// A configuration that does not plan stops its batch, which starts again without it.
				for len(chunk) > 0 {
					chunk = newBatch(t, chunk).run(total)
				}
			})
		}
	}
}
