import CDocCodecs
import DocBase
import DocCore

/// By the ending that names it.
package enum Compression: String, CaseIterable, Sendable {
    case gzip = "gz"
    case zstd = "zst"

    /// Past the first of these, nothing may grow to more than the second times its size.
    private static let expansionLimit: (bytes: Int, ratio: Int) = (256 << 20, 250)

    private var title: String { self == .gzip ? "gzip" : "zstd" }

    private func open(compresses: Bool) throws -> UnsafeMutablePointer<dsh_converter> {
        if let opened = self == .gzip ? dsh_open_gzip(compresses) : dsh_open_zstd(compresses) { return opened }
        let (library, packages) =
            self == .gzip ? ("ISA-L", "libisal2, and libisal-dev") : ("libzstd", "libzstd1, and libzstd-dev")
        throw Diagnostic(
            "\(title) needs the library \(library), which is not there", hint: "install \(packages) before a build")
    }

    func expanding(_ content: any ByteContent, name: String, monitor: Monitor) throws -> any ByteStream {
        Converter(try open(compresses: false), on: content) { progress in
            try monitor.report("reading \(name)", done: progress.readCount, of: content.count, .bytes)
            let (bytes, ratio) = Self.expansionLimit
            guard progress.writtenCount > bytes, progress.writtenCount / ratio > progress.readCount else { return }
            throw Diagnostic(
                "\(name) expands past the limit: to over \(bytes >> 20) MiB, and over \(ratio) times its size",
                hint: "if that is as it should be, unpack it first", cause: .malformedData)
        } describe: { [title] fault in
            Diagnostic(
                fault.isCutOff
                    ? "\(name) is cut off\(fault.offset < 20 ? ", or no \(title) file" : ""): it ends after \(content.count.counted("byte"))"
                    : "\(name) is damaged, or no \(title) file, near byte \(fault.offset.grouped)"
                        + (fault.reason.map { ": " + $0 } ?? ""),
                hint: fault.isCutOff ? "it may still be being written or downloaded" : nil, cause: .malformedData)
        }
    }

    package func compress(_ content: any ByteContent, monitor: Monitor) throws -> any ByteContent {
        try Converter(open(compresses: true), on: content) { _ in
            try monitor.check()
        } describe: { [title] in
            Diagnostic("cannot compress with \(title)" + ($0.reason.map { ": " + $0 } ?? ""))
        }.collect()
    }
}
