// Drives the protocol's own client. Each line of input is one run of a thread's agent, and gets one line in answer.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const { HttpAgent } = createRequire(`${process.argv[2]}/`)("@ag-ui/client");
const agents = {};

for await (const line of createInterface({ input: process.stdin })) {
  const { url, headers, thread, say, ...parameters } = JSON.parse(line);
  const agent = (agents[thread] ??= new HttpAgent({ url, headers, threadId: thread }));
  const events = [];
  if (say) agent.addMessage({ id: crypto.randomUUID(), role: "user", content: say });
  const error = await agent.runAgent(parameters, { onEvent: ({ event }) => void events.push(event) }).then(() => null, String);
  const { messages, state, pendingInterrupts } = agent;
  console.log(JSON.stringify({ events, error, messages, state, interrupts: pendingInterrupts }));
}
