package carry

import (
	"strings"
	"testing"

	"github.com/tfeach/tfeach/internal/term"
)

func TestNamesOfWrittenElements(t *testing.T) {
	for list, want := range map[string]string{
		`["sg-1a", "arn:aws:iam::aws:policy/Read-Only", "10.0.0.0/8"]`: "sg_1a Read_Only 10.0.0.0/8",
		`["a-b_c", "a_b-c"]`: "a-b_c a_b-c",
		`[data.aws_vpc.default.id, data.aws_subnet.this.id, aws_eip.main.id]`:                                                 "default_vpc subnet eip",
		`[aws_subnet.app["eu-1"].id, aws_subnet.app["eu-2"].id, var.peer-id]`:                                                 "app_eu_1 app_eu_2 peer",
		`[{ rule = "pg-tcp", source = module.db.id }, { from_port = 23, to_port = 23, protocol = 6, source = module.db.id }]`: "db_pg_tcp db_port_23",
		`[{ protocol = "tcp", port = 80, source = var.lb }, { protocol = "tcp", port = 81, source = var.lb }]`:                "lb_port_80 lb_port_81",
		`[{ port = 53, protocol = 6 }, { port = 53, protocol = 17 }, { port = 22, protocol = 6 }]`:                            "port_53_protocol_6 protocol_17 port_22",
		`[{ self = true, source = var.lb }, { cidr_blocks = "10.0.0.0/8", source = var.lb }]`:                                 "lb_self_true lb_cidr_10_0_0_0_8",
		`[{ description = "For ${var.team}", port = 22 }, { description = "For ${var.app}" }]`:                                "port_22 app",
		`[{ name = "web-1", source = var.lb }]`:                                                                               "web_1",
	} {
		parsed, err := term.Parse(list)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for i, arg := range AsExample(parsed, "things").Args {
			if i%2 == 0 {
				name, _ := arg.AsString()
				names = append(names, name)
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", list, got, want)
		}
	}
}
