"""The page's Jinja template and style. They are in a module so that the node's code hash covers them."""

STYLE = """
:root { --ink: #1c2127; --soft: #56606b; --line: #d8dde3; --good: #0b5a8c; --bad: #a33f00; }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 1.5rem 1rem 4rem; max-width: 78rem; color: var(--ink); background: #fff;
  font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0 0 .3rem; font-size: clamp(1.5rem, 4vw, 2.1rem); line-height: 1.2; }
h2 { margin-top: 2.8rem; padding-bottom: .2rem; border-bottom: 1px solid var(--line); }
h3 { margin: 1.8rem 0 .3rem; font-size: 1.05rem; }
p, li { max-width: 50rem; }
a { color: var(--good); }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.2rem; margin: .8rem 0; }
.note, figcaption { color: var(--soft); font-size: .9rem; }
p.note { margin: .3rem 0; }
.notice { max-width: none; padding: .6rem .9rem; border-left: 4px solid #e69f00; background: #fdf5e2; }
.cards { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); }
.card { padding: .9rem 1.1rem; border: 1px solid var(--line); border-radius: 6px; }
.card h3 { display: flex; flex-wrap: wrap; gap: .2rem .6rem; align-items: baseline; margin: 0; }
.card h3 .note { font-weight: normal; }
.card p, .card ul { margin: .5rem 0; }
.card ul { padding-left: 1.1rem; font-size: .95rem; }
.question { font-weight: 600; }
.badge { margin-left: auto; padding: .1rem .6rem; border-radius: 1rem; color: #fff; background: var(--soft);
  font-size: .8rem; }
.badge.confirmed, .badge.supported { background: var(--good); }
.badge.not_confirmed, .badge.refuted { background: var(--bad); }
.failed { color: var(--bad); }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums;
  overflow-wrap: normal; }
th, td { padding: .3rem .55rem; border-bottom: 1px solid var(--line); text-align: right; }
td { white-space: nowrap; }
thead th { border-bottom: 2px solid var(--ink); vertical-align: bottom; }
.words { min-width: 9rem; text-align: left; white-space: normal; font-weight: normal; }
thead .words { font-weight: bold; }
tbody tr:hover { background: #f3f6f9; }
figure { margin: 1.8rem 0; }
img { display: block; width: 100%; max-width: 50rem; }
#figure2 img { max-width: 26rem; }
#specification_curve img, #curves img { min-width: 48rem; max-width: none; }
details { margin: .5rem 0; }
summary { cursor: pointer; font-weight: 600; }
dl { display: grid; grid-template-columns: minmax(6rem, max-content) 1fr; gap: .3rem 1rem; font-size: .9rem; }
dt { max-width: 35vw; color: var(--soft); }
dd { margin: 0; }
@media print { nav { display: none; } img { min-width: 0 !important; }
  .card, figure { break-inside: avoid; } }
"""

TEMPLATE = """\
{% macro grid(sheet) %}
<div class="scroll" tabindex="0" role="group" aria-label="{{ sheet.title }}"><table>
<thead><tr>{% for cell in sheet.header %}
<th scope="col"{% if loop.index <= sheet.labels %} class="words"{% endif %}>{{ cell }}</th>
{%- endfor %}</tr></thead>
<tbody>
{% for row in sheet.rows %}
<tr><th scope="row" class="words">{{ row[0] }}</th>{% for cell in row[1:] %}
<td{% if loop.index < sheet.labels %} class="words"{% endif %}>{{ cell }}</td>
{%- endfor %}</tr>
{% endfor %}
</tbody></table></div>
{% endmacro %}
{% macro table(sheet) %}
<h3>{{ sheet.title }}</h3>
<p class="note">{{ sheet.note }}</p>
{{ grid(sheet) }}
{% endmacro %}
{% macro folded(sheet, open=false) %}
<details{% if open %} open{% endif %}><summary>{{ sheet.title }}</summary>{{ grid(sheet) }}</details>
{% endmacro %}
{% macro figure(name) %}
{% if name in figures %}
{% set data, caption = figures[name] %}
<figure id="{{ name }}"><div class="scroll">
<img alt="{{ caption }}" src="data:image/png;base64,{{ data }}"></div>
<figcaption>{{ caption }}</figcaption></figure>
{% endif %}
{% endmacro %}
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{{ about.title }}</title>
<style>{{ style | safe }}</style>
</head>
<body>
<header>
<h1>{{ about.title }}</h1>
<p class="note">Study {{ about.study }}. Does a predictive coding network's energy probe know when it is right
better than softmax does?</p>
{% if about.notice %}<p class="notice">{{ about.notice }}</p>{% endif %}
{% if about.deviations %}
<p class="notice">These results are not confirmatory, because the study
<a href="#record">departs from a registered plan</a>.</p>
{% endif %}
<nav>
{% if cards %}<a href="#verdicts">Verdicts</a>{% endif %}
<a href="#results">Tables and figures</a>
{% if comparison %}<a href="#paper">The paper beside ours</a>{% endif %}
{% if robustness %}<a href="#robustness">Robustness</a>{% endif %}
{% if "curves" in figures %}<a href="#roc">Curves</a>{% endif %}
<a href="#record">Deviations and provenance</a>
</nav>
<p class="note">{{ definitions }}</p>
</header>
<main>
{% if cards %}
<h2 id="verdicts">Verdicts</h2>
<div class="cards">
{% for card in cards %}
<article class="card">
<h3>{{ card.name }} <span class="note">{{ card.role }}</span>
<span class="badge {{ card.verdict }}">{{ card.verdict | replace("_", " ") }}</span></h3>
<p class="question">{{ card.question }}</p>
{% for sentence in card.answer %}<p>{{ sentence }}</p>{% endfor %}
{% if card.gates %}
<ul>{% for passed, text in card.gates %}
<li>{% if passed %}<b>Gate passed.</b>{% elif passed is none %}<b class="failed">Caution.</b>
{%- else %}<b class="failed">Gate failed.</b>{% endif %} {{ text }}</li>
{% endfor %}</ul>
{% endif %}
{% if card.robustness %}<p class="note">{{ card.robustness }}</p>{% endif %}
</article>
{% endfor %}
</div>
{% endif %}

<h2 id="results">Tables and figures</h2>
{% for name, sheet in sheets.items() %}
{{ table(sheet) }}
{{ figure(figure_after.get(name)) }}
{% endfor %}

{% if comparison %}
{% set words, groups = comparison %}
<h2 id="paper">The paper beside ours</h2>
<p>The paper is Cacioli, “{{ paper }}”. {{ words }}</p>
{% for sheet in groups %}
{{ folded(sheet, "Verdict" in sheet.header or sheet.title == "Table 1") }}
{% endfor %}
{% endif %}

{% if robustness %}
{% set overview, singly, everything = robustness %}
<h2 id="robustness">Robustness (post hoc)</h2>
<p>These analyses are no part of the plan, and change no verdict. They show what a claim rests on.</p>
{{ table(overview) }}
{{ figure("specification_curve") }}
{% for sheet in singly %}{{ table(sheet) }}{% endfor %}
<h3>Every variant</h3>
{% for sheet in everything %}{{ folded(sheet) }}{% endfor %}
{% endif %}

{% if "curves" in figures %}
<h2 id="roc">ROC and risk–coverage curves</h2>
{{ figure("curves") }}
{% endif %}

<h2 id="record">Deviations and provenance</h2>
<h3>Deviations from the plan</h3>
{% if about.deviations %}
<ul>{% for deviation in about.deviations %}<li>{{ deviation }}</li>{% endfor %}</ul>
{% else %}<p>None.</p>{% endif %}
<h3>Reruns</h3>
{% if about.history.reruns %}
<ul>{% for rerun in about.history.reruns %}
<li>{{ rerun.run }}: {{ rerun.reason }}
(the weights {{ "changed" if rerun.weights_changed else "did not change" }})</li>
{% endfor %}</ul>
{% else %}<p>None.</p>{% endif %}
{% if about.history.imported %}
<details><summary>Runs imported from a bundle: {{ about.history.imported | length }}</summary>
<p>{{ about.history.imported | join(", ") }}</p></details>
{% endif %}
<h3>Provenance</h3>
<dl>
<dt>Plan</dt><dd><code>{{ about.plan.sha256 }}</code></dd>
<dt>Registered plan</dt><dd><code>{{ about.plan.registered_sha256 or "none" }}</code></dd>
{% for code, runs in about.history.code_versions.items() %}
<dt>Training code</dt><dd><code>{{ code }}</code> (runs: {{ runs | length }})</dd>
{% endfor %}
<dt>Trained on</dt><dd>{{ about.history.environments | join("; ") }}</dd>
{% if provenance %}
<dt>Code of the tests</dt><dd><code>{{ provenance.code }}</code></dd>
{% for name, hash in provenance.inputs.items() %}
<dt>Their input, {{ name }}</dt><dd><code>{{ hash }}</code></dd>
{% endfor %}
<dt>Their libraries</dt><dd>{{ provenance.versions.items() | map("join", " ") | join(", ") }}</dd>
{% endif %}
</dl>
</main>
</body>
</html>
"""
