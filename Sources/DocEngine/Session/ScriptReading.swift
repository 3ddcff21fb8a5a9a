import DocBase
import DocCore
import DocFiles

extension Script {
    private static var sizeLimit: Int { 64 << 20 }

    package static func hasShebang(path: String) -> Bool {
        guard let file = try? OpenFile(path: path), file.count >= 2 else { return false }
        return (try? file.bytes(0..<2)) == Bytes("#!")
    }

    package static func read(path: String, name: String, monitor: Monitor) throws -> Script {
        let file = try SystemError.describing("read \(name)") { try OpenFile(path: path) }
        defer { withExtendedLifetime(file) {} }
        return try read(descriptor: file.descriptor, name: name, folder: Paths.folder(of: path), monitor: monitor)
    }

    package static func read(descriptor: Int32, name: String, folder: String? = nil, monitor: Monitor) throws -> Script
    {
        let bytes = try SystemError.describing("read \(name)") {
            try Descriptors.readAll(descriptor, limit: sizeLimit, monitor: monitor)
        }
        return try read(MemoryContent(Bytes(bytes)), name: name, folder: folder, monitor: monitor)
    }

    package static func read(_ raw: any ByteContent, name: String, folder: String? = nil, monitor: Monitor) throws
        -> Script
    {
        guard raw.count <= sizeLimit else { throw Diagnostic("\(name) is too large for a script") }
        let text = try TextEncoding(of: raw, name: name, isStrict: false).decode(raw, name: name, monitor: monitor)
        return Script(name: name, bytes: Array(try text.bytes(0..<text.count)), folder: folder)
    }
}
