"""Both shipped workflows, through whichever `phasegate` command is on the path."""

import json
import subprocess


def phasegate(*arguments):
    return json.loads(subprocess.run(["phasegate", *arguments, "--json"], stdout=subprocess.PIPE, check=True).stdout)


gifts = phasegate("run", "gifts", "A gift for my sister, who loves coffee and hiking. Up to $60.")
assert gifts["status"] == "completed", gifts
assert 3 <= len(gifts["output"]["gifts"]) <= 5, gifts

refund = phasegate("send", phasegate("run", "refunds", "refund A-101")["id"], "yes")
assert [operation["status"] for operation in refund["operations"]] == ["done"], refund
print(f"{len(gifts['output']['gifts'])} gifts were found, and a refund was paid.")
