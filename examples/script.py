"""A claim from plain, blocking code, as in a Django view or a Celery task. Running it twice pays once."""

from claims import Bank, Claim, Payout, flow

from phasegate import BlockingEngine, Caller, Engine

bank, claimant = Bank(), Caller("claimant-1")
claim = Claim(payout=Payout(account="acc-1", cents=12_500))

with BlockingEngine(lambda: Engine("sqlite:///claims.db", [flow], deps=bank)) as engine:
    # A repeated `id` or `request_id` changes nothing.
    run = engine.start(flow, state=claim, caller=claimant, id="claim-1001")
    engine.signal(run.id, "papers", ["invoice.pdf"], caller=claimant, request_id="upload-1")

    for name in ("adjuster-1", "adjuster-2"):
        adjuster = Caller(name, {"adjuster"})
        for approval in engine.approvals(caller=adjuster):
            if approval.run_id == run.id:
                engine.decide(approval.id, approve=True, reason="The invoice matches.", caller=adjuster)

    print(engine.get(run.id, caller=claimant).reply, f"Transfers made now: {len(bank.transfers)}.")
