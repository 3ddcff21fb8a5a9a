import DocBase
import DocCore
import DocSource

/// One kind of file. `all` is the one place that lists them and their endings.
package struct FileFormat: Sendable {
    /// How its text becomes the JSON that everything else works on.
    enum Reader: Sendable {
        case json
        /// JSON with one value on each line, and so a list even where it has only one.
        case lines
        case translated(isEditable: Bool, @Sendable (SourceText) throws -> any Translation)
    }

    package let name: String
    /// In lower case. A collection's name is tried with those of the readable formats, in this order.
    package let endings: [String]
    /// Nil for a format that is only exported.
    var reader: Reader?
    /// What `export` writes it with; nil if nothing does.
    package var printer: OutputFormat?
    /// Whether it has rows of cells.
    package var hasCells: Bool = false
    /// Whether a collection's name is tried with its endings. Otherwise a file has to be named in full.
    package var isFoundByName: Bool = true
    /// Its files often lie in a store without being its data. One that is broken is passed over unless it is named.
    package var isConfiguration: Bool = false

    package static let json: FileFormat = FileFormat(name: "json", endings: ["json"], reader: .json, printer: .json)
    package static let jsonLines: FileFormat = FileFormat(
        name: "jsonl", endings: ["jsonl", "ndjson"], reader: .lines, printer: .jsonl)

    static let lines: FileFormat = FileFormat(
        name: "lines", endings: ["lines"],
        reader: .translated(isEditable: false) { try FilteredLines($0, mode: .quotes) },
        isFoundByName: false)

    package static let all: [FileFormat] = [
        json,
        jsonLines,
        FileFormat(name: "jsonc", endings: ["jsonc", "geojson", "har", "xcstrings"], reader: .json, printer: .json),
        FileFormat(
            name: "json5", endings: ["json5"], reader: .translated(isEditable: true) { try JSON5Text($0) },
            printer: .json),
        FileFormat(
            name: "csv", endings: ["csv"],
            reader: .translated(isEditable: true) { try DelimitedText($0, usualSeparator: .comma) },
            printer: .csv, hasCells: true),
        FileFormat(
            name: "tsv", endings: ["tsv"],
            reader: .translated(isEditable: true) { try DelimitedText($0, usualSeparator: .tab) },
            printer: .tsv, hasCells: true),
        FileFormat(
            name: "plist", endings: ["plist"], reader: .translated(isEditable: true, PropertyList.translation),
            isConfiguration: true),
        FileFormat(
            name: "yaml", endings: ["yaml", "yml"],
            reader: .translated(isEditable: true) { try TreeText<YAMLDocuments>($0) },
            printer: .yaml, isConfiguration: true),
        FileFormat(
            name: "toml", endings: ["toml"], reader: .translated(isEditable: true) { try TreeText<TOMLDocument>($0) },
            printer: .toml, isConfiguration: true),
        FileFormat(
            name: "markdown", endings: ["md", "markdown"],
            reader: .translated(isEditable: true) { try TreeText<FrontMatter>($0) },
            printer: .markdown, isFoundByName: false, isConfiguration: true),
        lines,
        FileFormat(name: "text", endings: ["txt", "swift"], printer: .raw),
    ]

    package static let readableEndings: [String] = all.filter { $0.reader != nil }.flatMap(\.endings)

    package static let searchedEndings: [String] = all.filter { $0.reader != nil && $0.isFoundByName }.flatMap(
        \.endings)

    package var holdsLines: Bool { if case .lines = reader { true } else { false } }

    package var isEditable: Bool {
        if case .translated(let isEditable, _) = reader { isEditable } else { reader != nil }
    }

    var isTranslated: Bool { if case .translated = reader { true } else { false } }
}

/// What the end of a file's name says, as in `visits.jsonl.gz`.
package struct FileEnding {
    /// Nil if it names none.
    package let format: FileFormat?
    package let compression: Compression?
    /// The name without it.
    package let stem: String
    /// Where it comes when a name is tried with the other endings; nil if it is not among them.
    package let rankAmongOthers: Int?

    /// Those that a collection's name is tried with first: the ones that the store is searched for unasked.
    package static let usual: [String] = FileFormat.json.endings + FileFormat.jsonLines.endings + ["JSON"]

    package init(of path: String) {
        let compression = Compression(rawValue: Paths.suffix(of: path))
        self.compression = compression
        let inner = compression == nil ? path : Paths.stem(of: path)
        let suffix = Paths.suffix(of: inner)
        format = FileFormat.all.first { $0.endings.contains(suffix) }
        stem = Paths.stem(of: inner)
        let tier = compression.flatMap(Compression.allCases.firstIndex).map { $0 + 1 } ?? 0
        rankAmongOthers =
            tier == 0 && Self.usual.contains(suffix)
            ? nil
            : FileFormat.searchedEndings.firstIndex(of: suffix).map {
                (["yaml", "yml", "toml"].contains(suffix) ? 1000 : 0) + tier * 100 + $0
            }
    }

    package var isReadable: Bool { format?.reader != nil }
}

extension Reading {
    /// With its format decided. A file whose ending names no readable one is JSON, or CSV if it has options for that.
    package func resolved(for path: String) -> Reading {
        let (own, given) = (FileEnding(of: path), format.map { FileEnding(of: "x." + $0) })
        let named =
            (given ?? own).format.flatMap { $0.reader == nil ? nil : $0.name } ?? (hasCellOptions ? "csv" : "json")
        var reading = self
        reading.format =
            (isLenient && named == "json" ? "jsonl" : named)
            + ((given?.compression ?? own.compression).map { "." + $0.rawValue } ?? "")
        return reading
    }

    package var ending: FileEnding { FileEnding(of: "x." + (format ?? "json")) }

    /// Throws if its parts do not go together.
    package func requireSense(for path: String) throws {
        if let format, !ending.isReadable || ending.stem != "x" {
            throw Diagnostic(
                "there is no format \(Value(format).brief)",
                hint: "the formats are \(FileFormat.readableEndings.listed()); .gz or .zst may follow")
        }
        if isLenient, let format = resolved(for: path).ending.format, format.isTranslated {
            throw Diagnostic("`lenient` is for lines of JSON, and this is \(format.name)", hint: "add `format jsonl`")
        }
        if hasCellOptions, let format = resolved(for: path).ending.format, !format.hasCells {
            throw Diagnostic(
                "`separator`, `headless`, `quotes`, `preamble` and `text` are for CSV and TSV, and this is \(format.name)",
                hint: "add `format csv`")
        }
    }
}

extension FileFormat {
    /// The text of a file that holds an empty collection, perhaps inside some objects.
    func text(of empty: Value, forFile name: String) throws -> Bytes {
        switch printer {
        case .jsonl, .csv, .tsv: return .empty
        case .json: return try Bytes(joining: [Formatter(Layout()).format(empty, depth: 0), Bytes("\n")])
        case .yaml: return Bytes(try YAMLWriter().document(empty))
        case .toml:
            return Bytes(
                try TOMLWriter(nullHint: "").document(empty, listedAs: FileEnding(of: Paths.name(of: name)).stem))
        default:
            throw Diagnostic(
                "\(name) cannot hold an empty collection", hint: "make or remove such a file with another program")
        }
    }
}
