-- Starts `warpkit lsp` for CUDA files, in Neovim 0.7 or later. Copy it to ~/.config/nvim/plugin/.
local client

vim.api.nvim_create_autocmd("FileType", {
  pattern = "cuda",
  callback = function(event)
    if not client or vim.lsp.client_is_stopped(client) then
      client = vim.lsp.start_client({ name = "warpkit", cmd = { "warpkit", "lsp" } })
    end
    if not client then
      return
    end
    vim.lsp.buf_attach_client(event.buf, client)
    vim.keymap.set("n", "K", vim.lsp.buf.hover, { buffer = event.buf })
  end,
})

-- The server publishes diagnostics, even none, each time it has compiled a file.
vim.api.nvim_create_autocmd("DiagnosticChanged", {
  pattern = { "*.cu", "*.cuh" },
  callback = function(event)
    vim.schedule(function()
      if vim.api.nvim_buf_is_loaded(event.buf) then
        vim.api.nvim_buf_call(event.buf, vim.lsp.codelens.refresh)
      end
    end)
  end,
})
