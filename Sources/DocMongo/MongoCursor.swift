import DocCore
import DocDatabase

/// The results of a pipeline as lines of JSON.
final class MongoCursor: Cursor {
    /// What stands beside a document.
    enum Identity {
        case unwanted
        case null
        /// The document once more, with its BSON types.
        case canonical
        /// Nothing, but the document spells its 64-bit integers out.
        case longs
    }

    private let connection: MongoConnection
    private let identity: Identity
    private var cursor: OpaquePointer?
    private var rowLimit: Int

    /// `options` are further members for the command.
    init(
        _ pipeline: MQL, on name: String, options: [MQL], identity: Identity, firstCount: Int,
        connection: MongoConnection
    ) throws {
        self.connection = connection
        self.identity = identity
        rowLimit = max(1, firstCount)
        let library = connection.library
        let collection = library.mongoc_client_get_collection(connection.client, connection.databaseName, name)
        defer { library.mongoc_collection_destroy(collection) }
        // libmongoc changes the size of batches only if it was given in 64 bits.
        cursor = try library.withDocument(Bytes(("{'pipeline': \(pipeline)}" as MQL).text)) { pipeline in
            try connection.withOptions(
                "{\(["'batchSize': {'$numberLong': \(String(rowLimit))}", "'allowDiskUse': true"] + options)}",
                joins: true
            ) {
                library.mongoc_collection_aggregate(collection, 0, pipeline, $0, nil)
            }
        }
    }

    deinit {
        close()
    }

    func read(about size: Int, into output: ByteBuffer) throws -> Bool {
        let (library, start) = (connection.library, output.count)
        return try connection.interruptibly {
            var (document, count): (OpaquePointer?, Int) = (nil, 0)
            while count < rowLimit, output.count - start < size {
                guard library.mongoc_cursor_next(cursor, &document) else { return try end() }
                try write(document, to: output)
                count += 1
            }
            rowLimit = max(1, min(rowLimit * 4, count * (4 << 20) / (output.count - start), 50_000))
            library.mongoc_cursor_set_batch_size(cursor, UInt32(rowLimit))
            return true
        }
    }

    private func write(_ document: OpaquePointer?, to output: ByteBuffer) throws {
        if identity == .longs {
            let canonical = try connection.library.value(of: document, isCanonical: true)
            output.append(try connection.library.value(of: document).keepingLongs(of: canonical).json)
            return output.append("\n")
        }
        if identity != .unwanted { output.append(identity == .null ? "[null" : "[") }
        if identity == .canonical { try connection.library.write(document, isCanonical: true, to: output) }
        if identity != .unwanted { output.append(UInt8.comma) }
        try connection.library.write(document, to: output)
        output.append(identity == .unwanted ? "\n" : "]\n")
    }

    private func end() throws -> Bool {
        var (error, reply): (MongoError, OpaquePointer?) = (MongoError(), nil)
        guard connection.library.mongoc_cursor_error_document(cursor, error.room, &reply) else { return false }
        throw connection.failure(error, reply: try reply.map { try connection.library.value(of: $0) } ?? .null)
    }

    func close() {
        if let cursor = cursor.take() { connection.library.mongoc_cursor_destroy(cursor) }
    }
}
