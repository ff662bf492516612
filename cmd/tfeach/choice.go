package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice adds a flag that takes one of a few words.
func choice[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	words := make([]string, len(allowed))
	for i, word := range allowed {
		words[i] = string(word)
	}
	cmd.Flags().Var(choiceValue[T]{value, words}, name, usage)
	complete(cmd, name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

type choiceValue[T ~string] struct {
	value *T
	words []string
}

func (c choiceValue[T]) String() string { return string(*c.value) }

func (c choiceValue[T]) Type() string { return strings.Join(c.words, "|") }

func (c choiceValue[T]) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("want one of %s", strings.Join(c.words, ", "))
	}
	*c.value = T(word)
	return nil
}
