import DocLibc

/// A fast 128-bit hash (XXH3) that tells one state of a file from another.
package final class Digest {
    private let state: OpaquePointer = dsh_digest_create()

    package init() {}

    deinit {
        dsh_digest_destroy(state)
    }

    package func add(_ bytes: Bytes) {
        bytes.withBuffer { _ in dsh_digest_add(state, bytes.start, bytes.count) }
    }

    /// 32 hexadecimal digits.
    package var text: String {
        let value = dsh_digest_result(state)
        return [value.high, value.low].map { half in
            let digits = String(half, radix: 16)
            return String(repeating: "0", count: 16 - digits.count) + digits
        }.joined()
    }

    package static func of(_ source: any ByteContent, in range: Range<Int>? = nil) throws -> String {
        let digest = Digest()
        try source.forEachBlock(in: range, digest.add)
        return digest.text
    }

    package static func of(text: String) -> String {
        let digest = Digest()
        digest.add(Bytes(text))
        return digest.text
    }

    /// Nil if the file is missing or cannot be read.
    package static func of(path: String) -> String? {
        try? of(OpenFile(path: path))
    }
}
