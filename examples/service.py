"""A FastAPI service that handles claims for several insurers, each a tenant with a bank of its own.

In this folder: `API_KEYS=keys.json uvicorn service:app`. The file maps each key's SHA-256 to its holder:

    {"<hex digest>": {"id": "claimant-1", "tenant": "north", "roles": []}}
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Annotated

from claims import Bank, NewClaim, flow
from fastapi import Depends, FastAPI, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from phasegate import Caller, Engine
from phasegate.http import pages, router
from phasegate.worker import Worker

holders = json.loads(Path(os.environ["API_KEYS"]).read_text())
banks: defaultdict[str | None, Bank] = defaultdict(Bank)
engine = Engine(
    os.environ.get("DATABASE_URL", "sqlite:///claims.db"), [flow], deps=lambda who: nullcontext(banks[who.tenant])
)


def signed_in(bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> Caller:
    holder = holders.get(hashlib.sha256(bearer.credentials.encode()).hexdigest())
    if holder is None:
        raise HTTPException(401, "That key is not known.", {"WWW-Authenticate": "Bearer"})
    return Caller(holder["id"], holder["roles"], holder["tenant"])


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with engine, Worker(engine):  # the worker fires timers, and picks up what a dead process left
        yield


app = FastAPI(title="Claims", lifespan=lifespan)
claims = router(engine, caller=signed_in, inputs={"claims": NewClaim}, signals={"claims": ["papers"]})
app.include_router(claims, prefix="/claims")
app.include_router(pages(), prefix="/claims")
