package addr

import "testing"

func TestSuggest(t *testing.T) {
	known := []string{"name", "port", "sort", "id", "aws_subnet.private", "aws_subnet.public"}
	for word, want := range map[string]string{
		"nane":               "name",
		"NAME":               "name",
		"fort":               "port",
		"aws_subnets.privat": "aws_subnet.private",
		"protocol":           "",
		"x":                  "",
		"":                   "",
	} {
		if got := Suggest(word, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}
