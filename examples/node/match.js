// npm install && npm run generate && node match.js ADDRESS COLLECTION TEXT
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { Decision, MatchService } from "./generated/samesay/v1/match_pb.js";

const [address, collection, text] = process.argv.slice(2);
const client = createClient(MatchService, createGrpcTransport({ baseUrl: `http://${address}` }));
const { result } = await client.match({ collection, text, topK: 1 }, { timeoutMs: 60_000 });
console.log(Decision[result.decision], ...result.hits.map((hit) => hit.id));
