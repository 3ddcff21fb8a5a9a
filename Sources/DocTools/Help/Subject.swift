import DocCore
import DocFiles

/// Help that belongs to no single stage or function.
package struct Subject: Sendable {
    package let name: String
    let aliases: [String]
    package let summary: String
    /// The tests run those that have no URL.
    package let examples: [String]

    package func text(width: Int) -> String {
        ([Help.paragraph(summary, width: width)] + examples.map { "    doc> " + $0 }).joined(separator: "\n")
    }

    package static let all: [Subject] = [
        Subject(
            name: "operators", aliases: ["and", "or", "not", "??"] + Comparison.allCases.map(\.rawValue),
            summary:
                "From tightest to loosest: .f [i] ->; -; * / %; + -; ?? (a default for null); == != < <= > >= in, not in, is null, is not null, between A and B, contains, startswith, endswith, ~ (substring, ignoring case), matches (PCRE2); not; and; or. A list on the left of a comparison is true if any element is.",
            examples: [#"users where name ~ "ada" or tags == "chess" get name"#, #"users get nickname ?? name"#]),
        Subject(
            name: "paths", aliases: ["fields", "this", "^", "@"],
            summary:
                "A missing field is null. A field of a list is the list of its elements' values. `x[1:3]` is a part of a list, and `help maps` has `*` and `..`. Backticks quote any name. `this` is the document, `^` the one around a subquery, and `@name` a collection.",
            examples: [
                "users first get [address.city, tags[-1], friends.name]",
                "authors select name, posts: (@posts where authorId == ^.id count)",
            ]),
        Subject(
            name: "maps", aliases: ["trees", "*", "..", "keyed", "at"],
            summary:
                "`x.*` gives an object's values or a list's elements, and key() is each one's name. `x..name` finds a name at any depth. Both stay stored, so a write may follow, and both work in the paths of `update`, `unset` and `rename`. `leaves` lists every value with its path. `load FILE as NAME at PATH keyed` gives a map a name of its own.",
            examples: [
                "users[0].address.* select name: key(), value: this", #"users update ..city = "Oslo""#,
                #"users leaves where value ~ "oslo""#,
            ]),
        Subject(
            name: "references", aliases: ["->"],
            summary:
                "`->` goes from a key, an object that holds one, or a list of these, to the documents that they name. The target is found by name (authorId leads to authors) or in the document's own collection; `relate` declares any other.",
            examples: [
                "posts select title, authorId->name", "users where friends->age > 50 get name",
                "users first follow friends depth 2 get name",
            ]),
        Subject(
            name: "analysis", aliases: ["aggregates", "joins"],
            summary:
                "`describe` shows what a collection holds. `summarize` gives one row for each group, from aggregates such as count(), sum(E) and percentile(E, 90). `window` keeps every document and adds such figures to it, with running, rank and lag. `join` pairs documents with all their matches, and `pivot` turns values into columns.",
            examples: [
                "posts summarize n: count(), likes: sum(likes) by authorId",
                "posts window place: rank(likes desc) by topicId",
                "authors join posts select name, posts.title", "posts pivot topicId->name sum likes by authorId",
            ]),
        Subject(
            name: "dates", aliases: [],
            summary:
                "Dates are ISO 8601 strings, and they are equal, and sort, by instant, whatever their offsets. Against a date, \"2021\" and \"2021-06\" are the start of that year and month.",
            examples: [#"users where registered >= "2021" sort registered get name"#]),
        Subject(
            name: "doubts", aliases: ["warnings"],
            summary:
                "A doubt is a sign that a statement does not say what was meant: a field that no document has, an order between unlike values, a pattern where plain text goes, hp == max(hp) for max(@cars.hp). It warns where the result is only printed, and fails the statement anywhere else. For a field that may be absent everywhere, write `f ?? false` or `has(f)`.",
            examples: ["users where isAdmin ?? false count"]),
        Subject(
            name: "transactions", aliases: [],
            summary:
                "Each statement saves itself, changing only the bytes that it must. `begin` and `commit` make one change of several statements, across files. `undo` takes back the last commit, also in a later run.",
            examples: ["begin; posts first update likes += 1; users first update age += 1; commit; undo"]),
        Subject(
            name: "files",
            aliases: [
                "formats", "csv", "yaml", "toml", "markdown", "plist", "format", "encoding", "separator", "headless",
                "preamble", "quotes", "lenient",
            ],
            summary:
                "A name finds its file by the ending: \(FileFormat.searchedEndings.listed("or")), and .gz or .zst may follow. A Markdown file is read by `from` or `load`, as its front matter and `body`. Binary property lists and compressed files are read-only. `load` and `from` take `format NAME` for a file with another ending, `encoding \"windows-1252\"`, `lenient` for a log with lines that are not JSON, and for CSV `separator \";\"`, `headless`, `preamble N`, `text F, …` and `quotes none`. A path with * or ** is one collection of all the files that match, and file() tells them apart.",
            examples: [
                #"from "*.json" count by source: file()"#, #"users select name, age export "ages.csv"; ages max age"#,
            ]),
        Subject(
            name: "databases", aliases: ["sqlite", "postgres", "postgresql", "mongodb", "sql"],
            summary:
                "`load` takes a SQLite file, or a postgres:// or mongodb:// URL. Each table is then a collection, or NAME.table after `as NAME`. The database filters and totals what it can, and `explain` shows how. Without `sort`, no order is promised. `seed` makes a missing table. A transaction writes to one database or to files, and `undo` takes a commit back, with its cascades.",
            examples: [#"load "blog.sqlite" as blog; blog.posts seed posts; blog.posts sum likes by authorId"#]),
        Subject(
            name: "serving", aliases: ["serve", "server"],
            summary:
                "Leave the prompt, and run `docshell --serve 3000`. It serves db.json, or the sources that you name, as json-server does: GET and POST /posts; GET, PUT, PATCH and DELETE /posts/7; with filters such as ?likes_gte=10&_sort=-likes. Each write is saved before its reply, and `undo` takes it back. The page at / runs queries.",
            examples: []),
        Subject(
            name: "urls", aliases: ["from", "http", "param", "header", "paged", "rest"],
            summary:
                "`load` and `from` take a file, or an http or https URL with the options `param NAME = E`, `header \"NAME\" = E`, `paged` (follow next links and cursors; `paged by PATH as PARAMETER` names one) and `rest` (send writes to the server). `at PATH` says where the documents are in a reply, and env(\"NAME\") keeps a key out of the script. A URL is fetched once until `reload`; --offline uses only the cache. See also `download` and `watch`.",
            examples: [#"from "https://example.com/tracks" paged count"#, #"load "http://localhost:3000/track" rest"#]),
    ]
}
