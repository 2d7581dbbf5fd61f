return expireOverdue()
