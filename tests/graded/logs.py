"""Files as lm-evaluation-harness and Inspect write them, with made-up contents."""

import hashlib
import io
import json
import sys

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

SECRET = "SECRET"


def harness(by_filter, task="sums", old=False):
    """`by_filter` is {filter: {metric: a value for each item}}. Older versions wrote no filter, metrics or hashes."""
    lines = []
    for name, metrics in by_filter.items():
        for item in range(len(next(iter(metrics.values())))):
            question = f"{SECRET} question {item} of {task}"
            record = {
                "doc_id": item,
                "doc": {"question": question, "answer": f"{SECRET}{item % 2}", "topic": "ab"[item % 2]},
                "target": f"{SECRET}{item % 2}",
                "arguments": {"gen_args_0": {"arg_0": f"Q: {question} <b>", "arg_1": {"until": ["Q:"]}}},
                "resps": [[f"{SECRET} reasoning"]],
                "filtered_resps": [f"{SECRET} reply {item}"],
            }
            if not old:
                digest = hashlib.sha256(question.encode()).hexdigest()
                record |= {"filter": name, "metrics": list(metrics), "doc_hash": digest}
            lines.append(json.dumps(record | {metric: values[item] for metric, values in metrics.items()}))
    return "\n".join(lines) + "\n"


def inspect_log(scores, model="lab/small", task="sums", **header):
    """`scores` is {scorer: for each item, a value for each epoch}."""
    first = next(iter(scores.values()))
    samples = [
        {
            "id": item + 1,
            "epoch": epoch + 1,
            "input": [{"id": f"{model}{epoch}", "role": "user", "content": f"{SECRET} question {item} of {task}"}],
            "target": f"{SECRET} target",
            "scores": {name: {"value": own[item][epoch], "answer": f"{SECRET} reply"} for name, own in scores.items()},
            "metadata": {"topic": "ab"[item % 2]},
            "model_usage": {model: {"total_tokens": 10 * (item + 1)}, "judge": {"total_tokens": 5}},
            "total_time": 0.25 * (epoch + 1),
        }
        for epoch in range(len(first[0]))
        for item in range(len(first))
    ]
    evaluation = {"task": task, "model": model, "config": {"epochs": len(first[0])}}
    return {"version": 2, "status": "success", "eval": evaluation, **header, "samples": samples}


def as_eval(log, method="ZIP_ZSTANDARD", finished=True):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", getattr(zipfile, method)) as archive:
        archive.writestr("_journal/start.json", json.dumps({"version": 2, "eval": log["eval"]}))
        if finished:
            archive.writestr("summaries.json", json.dumps(log["samples"]))
            archive.writestr("header.json", json.dumps({key: log[key] for key in log if key != "samples"}))
    return packed.getvalue()


def write_documented(work):
    """The files that docs/graded.md names, with 2,000 items in each example."""
    for model, right in (("base", [1, 0] * 500), ("tuned", [1, 1, 1, 0] * 250)):
        for task, metric in (("arc_easy", "acc_norm"), ("gsm8k", "exact_match")):
            name = f"harness/{model}/samples_{task}_2026-03-01T09-12-44.104522.jsonl"
            work.write(name, harness({"none": {metric: right}}, task))
        rows = (f"{k // 2},{k % 2},{k // 8},t{k // 2 % 3},{right[k % 1000]},{1 + k % 7}\n" for k in range(4000))
        work.write(f"answers/{model}.csv", "item,sample,passage,topic,correct,seconds\n" + "".join(rows))
