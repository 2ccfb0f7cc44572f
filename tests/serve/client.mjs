// Lists and calls tools with the official TypeScript client: node --input-type=module - COMMAND CALLS < client.mjs
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [[command, ...args], calls] = process.argv.slice(2).map((word) => JSON.parse(word));
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args }));
const { tools } = await client.listTools();
const results = [];
for (const [name, input] of calls) results.push(await client.callTool({ name, arguments: input }));
await client.close();
console.log(JSON.stringify({ tools, results }));
