import DocCore

package enum OutputFormat: String, Sendable, CaseIterable {
    case table, json, jsonl, raw, csv, tsv, markdown, yaml, toml

    package static var names: String { allCases.map(\.rawValue).listed("or") }
}
