/// A list of documents that can be read in order without making all of its JSON text first.
package protocol DocumentStream: AnyObject {
    /// Roughly what a scan has to read.
    var byteCount: Int { get }
    /// The fields that every document has; nil if they may differ.
    var columnNames: [String]? { get }
    /// Nil where only a scan can tell.
    func knownCount() throws -> Int?
    /// Visits the documents until `visit` gives false, and returns their count if it has seen all. With `hasPlaces`
    /// it wants all fields and there is no `parallel`, and rows have the extents that the JSON text would give them.
    func scan(
        _ request: ReadRequest, hasPlaces: Bool, parallel: ParallelPlan?,
        visit: (borrowing Row) throws -> Bool
    ) throws -> Int?
}
