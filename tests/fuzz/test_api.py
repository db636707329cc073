"""schemathesis, with requests that the OpenAPI document allows and requests that it does not."""

import subprocess

from tests.api.checks import EVERY_USAGE
from tests.integration.containers import CHECKOUT
from tests.integration.processes import ENVIRONMENT, LUTLOCK, Server, lutlock

LEFT_OUT = (
    "not_a_server_error",  # api_hooks.py has it, but for the 503 of a device that is not there.
    "positive_data_acceptance",  # No schema can say that a point is on its curve.
    "use_after_free",  # A deleted key waits seven days, and a revoked token stays listed.
)
# A batch answers 200, and refuses each bad operation by itself.
CONFIG = """
[[operations]]
include-operation-id = "batch"
checks.negative_data_rejection.enabled = false
"""


def test_there_is_no_5xx_and_no_departure_from_the_document(request, tmp_path):
    examples = request.config.getoption("--examples")
    phases = "examples,fuzzing" + ",coverage,stateful" * (examples > 10)
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with Server(tmp_path, "--workers", 1, "--device", "none") as server:
        server.post("/v1/keys", name="alice", usage=EVERY_USAGE, exportable=True)
        variables = {
            "OWN_TOKEN_ID": server.get("/v1/tokens")["tokens"][0]["id"],
            "SCHEMATHESIS_HOOKS": str(CHECKOUT / "tests" / "fuzz" / "api_hooks.py"),
        }
        command = [LUTLOCK.with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        command += [f"--header=Authorization: Bearer {server.token}", "--seed=1", "--no-color"]
        command += [f"--max-examples={examples}", f"--phases={phases}", "--max-redirects=0"]
        command += [f"--exclude-checks={','.join(LEFT_OUT)}", "--suppress-health-check=all"]
        command += ["--exclude-operation-id=seal", "--continue-on-failure"]
        run = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT | variables)
        assert run.returncode == 0
        assert len({each["action"] for each in server.records() if each["outcome"] == "ok"}) > 10
    assert "ERROR" not in server.log
    assert lutlock("audit", "verify", "--data-dir", server.data).returncode == 0
