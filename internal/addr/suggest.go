package addr

import (
	"strings"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

// Suggest returns the known word that word is most likely a misspelling of, or
// "" if none is close. Ties go to the first in byte order, so known may come
// straight from a map.
func Suggest(word string, known []string) string {
	// Two edits cover a swapped pair of letters; long addresses are allowed more.
	length := utf8.RuneCountInString(word)
	best, least := "", min(max(2, length/5), length-1)+1
	for _, candidate := range known {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		if distance < least || distance == least && candidate < best {
			best, least = candidate, distance
		}
	}
	return best
}
