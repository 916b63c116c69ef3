"""Calls samesay through the generated stubs alone: python stubs.py ADDRESS COLLECTION TEXT"""

import sys

import grpc

from samesay.v1 import match_pb2, match_pb2_grpc

address, collection, text = sys.argv[1:]
with grpc.insecure_channel(address) as channel:
    request = match_pb2.MatchRequest(collection=collection, text=text, top_k=1)
    result = match_pb2_grpc.MatchServiceStub(channel).Match(request, timeout=60).result
print(match_pb2.Decision.Name(result.decision), *(hit.id for hit in result.hits))
