import DocBase
import DocCore
import DocSource

/// The page at `/`. It puts data into the document only as text, and its policy lets it load nothing else.
enum BrowsingPage {
    static var reply: Reply {
        let nonce = randomIdentifier() + randomIdentifier()
        var reply = Reply(MemoryContent(Bytes(html(nonce: nonce))), type: "text/html; charset=utf-8")
        let policy =
            "default-src 'none'; connect-src 'self'; img-src data:; script-src 'nonce-\(nonce)'; style-src 'nonce-\(nonce)'"
        reply.headers.append(("Content-Security-Policy", policy + "; frame-ancestors 'none'"))
        return reply
    }

    private static func html(nonce: String) -> String {
        #"""
        <!doctype html>
        <html lang="en">
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width">
        <link rel="icon" href="data:,">
        <title>docshell</title>
        <style nonce="\#(nonce)">
        :root { color-scheme: light dark; font: 15px system-ui, sans-serif }
        body { margin: 0; display: grid; grid-template-columns: 14rem minmax(0, 1fr); min-height: 100vh }
        nav, main { padding: 1rem }
        nav { background: #8881 }
        h1 { font-size: 1.1rem; margin: .3rem .5rem 1rem }
        nav a { display: flex; justify-content: space-between; gap: 1em; padding: .3rem .5rem; color: inherit;
          text-decoration: none; border-radius: .3rem; overflow-wrap: anywhere }
        nav a:hover, nav a[aria-current] { background: #8883 }
        nav span, #status { opacity: .7 }
        form { display: flex; gap: .5rem; margin-bottom: .5rem }
        [hidden] { display: none }
        input { flex: 1; font: 1em ui-monospace, monospace; padding: .4rem }
        #result { overflow: auto }
        table { border-collapse: collapse }
        th, td { padding: .3rem .6rem; border-bottom: 1px solid #8884; text-align: left; max-width: 24rem;
          white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
        .number { text-align: right; font-variant-numeric: tabular-nums }
        #status.error { color: #d22; opacity: 1; white-space: pre-wrap }
        </style>
        <nav><h1>docshell</h1><div id="collections"></div></nav>
        <main>
          <form id="login" hidden>
            <input id="token" type="password" aria-label="Token" placeholder="The server's token"><button>Sign in</button>
          </form>
          <form id="ask"><input id="query" aria-label="Query" spellcheck="false" placeholder="A query"><button>Run</button></form>
          <p id="status" role="status"></p>
          <div id="result"></div>
        </main>
        <script nonce="\#(nonce)">
        const rowLimit = 200, byId = id => document.getElementById(id);
        const isNumber = value => typeof value === "number" || JSON.isRawJSON?.(value);
        const isObject = value => value && typeof value === "object" && !Array.isArray(value) && !isNumber(value);
        const quoted = name => /^[A-Za-z_]\w*$/.test(name) ? name : "`" + name + "`";

        function add(parent, tag, text = "") {
          return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
        }

        function say(text, isError) {
          Object.assign(byId("status"), { textContent: text, className: isError ? "error" : "" });
        }

        async function get(path) {
          const token = byId("token").value;
          const reply = await fetch(path, { headers: token ? { Authorization: "Bearer " + token } : {} });
          byId("login").hidden = reply.status !== 401;
          // Numbers keep their digits where the browser can tell them.
          const value = JSON.parse(await reply.text(), (_, value, context) =>
            typeof value === "number" && context?.source ? JSON.rawJSON(context.source) : value);
          if (!reply.ok) throw Error(value.message + (value.hint ? "\n" + value.hint : ""));
          return value;
        }

        function showTable(value) {
          const all = Array.isArray(value) ? value : [value];
          const rows = all.slice(0, rowLimit).map(row => new Map(Object.entries(isObject(row) ? row : { value: row })));
          const names = [...new Set(rows.flatMap(row => [...row.keys()]))];
          const table = add(byId("result"), "table"), head = add(table, "tr");
          for (const name of names) add(head, "th", name).className = isNumber(rows[0].get(name)) ? "number" : "";
          for (const row of rows) {
            const line = add(table, "tr");
            for (const cell of names.map(name => row.get(name))) {
              const text = typeof cell === "string" ? cell : JSON.stringify(cell) ?? "";
              Object.assign(add(line, "td", text), { title: text, className: isNumber(cell) ? "number" : "" });
            }
          }
          say((all.length > rowLimit ? `The first ${rowLimit} of ` : "") + all.length + (all.length === 1 ? " row" : " rows"));
        }

        async function run() {
          const query = new URLSearchParams(location.hash.slice(1)).get("q") ?? "";
          byId("query").value = query;
          const links = [...byId("collections").children];
          for (const link of links) link.toggleAttribute("aria-current", link.hash === location.hash);
          if (!query) return say(links.length ? "Pick a collection, or write a query." : "There are no collections.");
          say("Running…");
          const outcome = await get("/_query?q=" + encodeURIComponent(query)).then(
            value => () => showTable(value), error => () => say(error.message, true));
          if (query !== new URLSearchParams(location.hash.slice(1)).get("q")) return;
          byId("result").replaceChildren();
          outcome();
        }

        async function start() {
          try {
            const collections = await get("/_collections");
            byId("collections").replaceChildren();
            for (const { name, count, error } of collections) {
              const link = add(byId("collections"), "a", name);
              link.href = "#" + new URLSearchParams({ q: "@" + quoted(name) + (count === null ? "" : ` limit ${rowLimit}`) });
              add(link, "span", error ? "broken" : count === null ? "object" : JSON.stringify(count));
            }
            await run();
          } catch (error) { say(error.message, true) }
        }

        byId("login").onsubmit = event => { event.preventDefault(); start() };
        byId("ask").onsubmit = event => {
          event.preventDefault();
          history.pushState(null, "", "#" + new URLSearchParams({ q: byId("query").value }));
          start();
        };
        onhashchange = run;
        start();
        </script>
        """#
    }
}
