import DocCore
import DocSyntax

/// Turns a file's bytes into the JSON text that everything else works on, and an edited text back.
package protocol Codec {
    /// Whether the text is the very bytes of the file, so that lines can be appended and a diff applied.
    var isIdentity: Bool { get }
    /// Such as `UTF-16`.
    var name: String { get }

    func decode(_ raw: any ByteContent, name: String, monitor: Monitor) throws -> any ByteContent
    func encode(_ text: any ByteContent, monitor: Monitor) throws -> any ByteContent
}

/// One kind of file. `all` is the one place that lists them and their endings.
package struct FileFormat: Sendable {
    struct Reader: Sendable {
        /// The text is one value on each line, and so a list even where it has only one.
        let holdsLines: Bool
        /// Looks at a file's start, and gives what reads and saves it.
        let codec: @Sendable (_ raw: any ByteContent, _ name: String, _ isStrict: Bool) throws -> any Codec
    }

    package let name: String
    /// In lower case. A collection's name is tried with those of the readable formats, in this order.
    package let endings: [String]
    /// Nil for a format that is only exported.
    var reader: Reader?
    /// What `export` writes it with.
    package let printer: OutputFormat

    package static let json: FileFormat = FileFormat(
        name: "json", endings: ["json"],
        reader: Reader(holdsLines: false) { try TextEncoding(of: $0, name: $1, isStrict: $2) }, printer: .json)
    package static let jsonLines: FileFormat = FileFormat(
        name: "jsonl", endings: ["jsonl", "ndjson"],
        reader: Reader(holdsLines: true) { try TextEncoding(of: $0, name: $1, isStrict: $2) }, printer: .jsonl)

    package static let all: [FileFormat] = [
        json,
        jsonLines,
        FileFormat(name: "csv", endings: ["csv"], printer: .csv),
        FileFormat(name: "tsv", endings: ["tsv"], printer: .tsv),
        FileFormat(name: "markdown", endings: ["md", "markdown"], printer: .markdown),
        FileFormat(name: "text", endings: ["txt", "swift"], printer: .raw),
    ]

    package static let readableEndings: [String] = all.filter { $0.reader != nil }.flatMap(\.endings)

    package static func named(_ name: String) -> FileFormat {
        all.first { $0.name == name } ?? json
    }

    package static func byEnding(of path: String) -> FileFormat? {
        all.first { $0.endings.contains(Paths.suffix(of: path)) }
    }

    /// A file whose ending names no readable format is read as JSON.
    package static func forReading(_ path: String) -> FileFormat {
        byEnding(of: path).flatMap { $0.reader == nil ? nil : $0 } ?? json
    }

    package var holdsLines: Bool { reader?.holdsLines == true }
}
