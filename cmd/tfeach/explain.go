package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/report"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "explain [CODE]",
		Short:   "Explain a reason code, or list them all",
		Example: "  tfeach explain position-dependent",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				return explain(args[0])
			}
			for _, entry := range report.Catalogue() {
				fmt.Printf("%-21s %s\n", entry.Code, entry.Summary)
			}
			return nil
		},
	}
	for _, entry := range report.Catalogue() {
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(string(entry.Code), entry.Summary))
	}
	return cmd
}

func explain(code string) error {
	var codes []string
	for _, entry := range report.Catalogue() {
		if string(entry.Code) == code {
			fmt.Print(entry.Text())
			return nil
		}
		codes = append(codes, string(entry.Code))
	}
	if meant := addr.Suggest(code, codes); meant != "" {
		return fmt.Errorf("there is no reason code %q; did you mean %s?", code, meant)
	}
	return fmt.Errorf("there is no reason code %q; tfeach explain lists them", code)
}
