"""SymbiYosys proves, by induction, the properties that stand beside the mailbox's logic."""

import pytest

from tests.fpga.link.test_proofs import prove

from .echo_card import mailbox_sources

# The module, a change that breaks it, and a property whose proof must then fail.
MUTANTS = [
    ("axi_lite_port", "if (rready_i) {rvalid_o", "if (1'b1) {rvalid_o", "read_answer_stands"),
    ("request_buffers", "count_t'(age) >= held && ", "", "holds_only_what_the_host_may_write"),
    ("reply_buffers", "hosts_q ? fetched_q : '0", "fetched_q", "shows_only_the_hosts_buffers"),
]


def files(directory):
    return [path for path in mailbox_sources(directory) if path.stem != "lutlock_pcie"]


@pytest.mark.parametrize("top", [top for top, *_ in MUTANTS])
def test_the_properties_hold(top, tmp_path):
    result = prove(top, tmp_path, files=files)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "successful proof by k-induction" in result.stdout


@pytest.mark.parametrize(("top", "old", "new", "broken"), MUTANTS, ids=[m[3] for m in MUTANTS])
def test_a_proof_fails_on_broken_logic(top, old, new, broken, tmp_path):
    result = prove(top, tmp_path, old, new, files=files)
    failures = [line for line in result.stdout.splitlines() if "Assert failed" in line]
    assert any(broken in line for line in failures), result.stdout + result.stderr
